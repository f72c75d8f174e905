"""Groups in clusters, folds, unanswered groups, each group's interval, and few observations."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import rankeval as rk

RANDOM = np.random.default_rng(0)
Y, IDS = RANDOM.normal(size=1000), np.arange(1000) // 10
A, B = Y + RANDOM.normal(size=(2, 1000)) * [[1], [1.3]]
PROTEINS = np.digitize(IDS, [5, 10, 20, 30, 45, 60, 80])
CENSORED = rk.Censored(np.minimum(Y, 0.8), Y < 0.8)


def values_of(scores, ids=IDS, metric="iauc", y=Y):
    return rk.by_group(y, scores, ids, metric).table.value


def test_a_score_that_is_constant_in_a_group_counts_as_chance_there():
    new = np.where(IDS % 5 < 3, 0, A)
    expected = -values_of(A, metric="spearman")[np.arange(100) % 5 < 3].sum() / 100
    with pytest.warns(rk.RankevalWarning, match="'score_a'.* 60 of 100 groups.*counts as chance"):
        found = rk.compare(Y, new, A, "spearman", within=IDS)
    assert (found.difference, found.n_groups) == (pytest.approx(expected), 100)
    assert found.p_value < 1e-10
    with pytest.warns(rk.RankevalWarning, match="For 'new'") as caught:
        table = rk.compare_all(Y, {"new": new, "a": A, "b": B}, "spearman", within=IDS)
    assert (table.difference[0], len(caught)) == (found.difference, 1)


def test_with_no_chance_level_each_pair_uses_the_groups_that_both_have():
    metric = rk.Metric("last", lambda y, s: y[s.argmax()] if np.ptp(s) else np.nan)
    scores = {"a": A, "b": B, "some": np.where(IDS < 60, 0, A + B)}
    with pytest.warns(rk.RankevalWarning, match="can flatter"):
        table = rk.compare_all(Y, scores, metric, within=IDS)
    assert table.n.tolist() == [1000, 400, 400]


def test_groups_in_clusters_get_the_jackknife_over_clusters():
    values, clusters = values_of(A), PROTEINS[::10]
    found = rk.by_group(Y, A, IDS, cluster=PROTEINS)
    changes = np.array([values[clusters != k].mean() - values.mean() for k in range(8)])
    assert (found.mean, found.se) == pytest.approx(
        (values.mean(), np.sqrt(7 / 8 * changes @ changes))
    )
    assert (found.method, found.n_clusters) == ("clustered", 8)
    df = 100**2 / (np.bincount(clusters) ** 2).sum() - 1
    assert found.high - found.mean == pytest.approx(stats.t.ppf(0.975, df) * found.se)


def test_each_cluster_can_count_once():
    found = rk.compare(Y, A, B, within=IDS, cluster=PROTEINS, average="cluster")
    test = stats.ttest_rel(*(values_of(s).groupby(PROTEINS[::10]).mean() for s in (A, B)))
    assert (found.p_value, found.low) == pytest.approx(
        (test.pvalue, test.confidence_interval().low)
    )


@pytest.mark.parametrize(
    ("y", "metric"), [(Y, "iauc"), (CENSORED, "concordance"), (np.exp(Y), "ndcg(k=10)")]
)
def test_folds_get_the_corrected_resampled_t(y, metric):
    folds = np.arange(1000) % 5
    first, second = (values_of(s, folds, metric, y) for s in (A, B))
    own, paired = rk.estimate(y, A, metric, fold=folds), rk.compare(y, A, B, metric, fold=folds)
    assert (own.value, own.se) == pytest.approx(
        (first.mean(), first.std() * np.sqrt(1 / 5 + 1 / 4))
    )
    t = (first - second).mean() / (first - second).std() / np.sqrt(1 / 5 + 1 / 4)
    assert (paired.method, paired.p_value) == (
        "corrected-t",
        pytest.approx(2 * stats.t.sf(abs(t), 4)),
    )


def test_folds_can_hold_groups():
    found, means = (
        rk.by_group(Y, A, IDS, fold=IDS % 5),
        values_of(A).groupby(np.arange(100) % 5).mean(),
    )
    assert found.se == pytest.approx(means.std() * np.sqrt(1 / 5 + 1 / 4))
    assert "5 folds" in repr(found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"within": IDS, "cluster": np.arange(1000) // 25}, "the group '2' has rows in both"),
        ({"within": IDS, "fold": np.arange(1000) % 5}, "must lie inside one fold"),
        ({"within": IDS, "average": "cluster"}, "needs within and cluster"),
        ({"within": IDS, "cluster": PROTEINS, "lags": 2}, "neither cluster nor fold"),
        ({"within": IDS, "cluster": np.zeros(1000)}, "two clusters"),
        ({"fold": np.zeros(1000)}, "two folds"),
        ({"fold": [1, 2]}, "fold has 2"),
    ],
)
def test_designs_that_cannot_be_are_refused(options, message):
    with pytest.raises(rk.InputError, match=message):
        rk.compare(Y, A, B, **options)


def test_chance_is_each_groups_own_where_it_depends_on_the_labels():
    y = np.exp(Y)
    found = rk.by_group(y, B, IDS, "ndcg(k=3)")
    chance = [rk.ndcg(y[k == IDS], np.zeros(10), k=3) for k in range(100)]
    assert found.chance == pytest.approx(np.mean(chance))
    assert found.t == pytest.approx(stats.ttest_rel(found.table.value, chance).statistic)
    assert found.share_above_chance == (found.table.value > chance).mean()


def test_one_hit_where_chance_expects_four_is_no_finding():
    y = np.tile(np.arange(10), 40)
    found = rk.by_group(y, np.where(np.arange(400) < 10, y, -y), IDS[:400], "top_recall(k=1)")
    assert found.p_value == pytest.approx(stats.binomtest(1, 40, 0.1).pvalue, abs=0.05)


def test_groups_of_two_rows_get_the_sign_test():
    y = np.tile([0, 1], 13)
    found = rk.by_group(y, np.where(np.arange(26) < 20, y, -y), np.arange(26) // 2)
    assert (found.test, found.p_value) == (
        "sign-flip",
        pytest.approx(stats.binomtest(10, 13).pvalue),
    )
    assert found.low > 0.5
    assert [note.code for note in found.notes] == ["interval-and-test-differ"]


@pytest.mark.filterwarnings("ignore::rankeval.RankevalWarning")
@pytest.mark.parametrize(
    ("y", "metric"), [(Y, "spearman"), (CENSORED, "concordance"), (np.exp(Y), "gini")]
)
def test_each_groups_interval_is_near_that_of_its_rows_alone(y, metric):
    ids = np.repeat(list("abcde"), [1, 30, 70, 449, 450])
    table = rk.by_group(y, A, ids, metric, intervals=True, confidence=0.9).table
    assert table.group.tolist() == list("bcde")
    for row in table.itertuples():
        alone = rk.estimate(y[ids == row.group], A[ids == row.group], metric, 0.9)
        slack = 1e-9 if row.n > 400 else 0.15 * (alone.high - alone.low)
        assert (row.low, row.high) == pytest.approx((alone.low, alone.high), abs=slack)


def test_a_metric_with_no_formula_has_intervals_for_its_groups_too():
    table = rk.by_group(Y, A, IDS // 5, "mse", intervals=True).table
    errors = pd.Series((Y - A) ** 2).groupby(IDS // 5)
    factor = np.exp(stats.t.ppf(0.975, 49) * errors.sem() / errors.mean())
    np.testing.assert_allclose(table.high, errors.mean() * factor)


@pytest.mark.parametrize("weights", [None, np.exp(B[:30] / 3)])
def test_few_rows_are_really_left_out(weights):
    y, a, b, w = Y[:30], A[:30], B[:30] + 2 * Y[30:60], np.ones(30) if weights is None else weights
    count = w.sum() ** 2 / (w @ w)

    def changes(s):
        without = [rk.iauc(y, s, sample_weight=w * (np.arange(30) != k)) for k in range(30)]
        return (rk.iauc(y, s, sample_weight=w) - np.array(without)) * np.sqrt(29 / 30)

    paired = rk.compare(y, a, b, sample_weight=weights)
    t = paired.difference / np.linalg.norm(changes(a) - changes(b))
    assert paired.p_value == pytest.approx(2 * stats.t.sf(abs(t), (count + 1) / 2))
    own = rk.estimate(y, a, sample_weight=weights)
    margin = (
        stats.t.ppf(0.975, count - 1) * np.linalg.norm(changes(a)) / own.value / (1 - own.value)
    )
    assert own.low == pytest.approx(special.expit(special.logit(own.value) - margin))


@pytest.mark.filterwarnings("ignore:The standard error")
def test_six_rows_tell_no_pair_of_many_scores_apart():
    for y, *scores in np.random.default_rng(0).normal(size=(10, 26, 6)):
        table = rk.compare_all(y, dict(enumerate(scores)), "iauc-uniform")
        assert table.p_value.min() >= 2 / 2**6


def test_a_bootstrap_of_few_rows_is_widened_and_warns():
    with pytest.warns(rk.RankevalWarning, match="only 8 rows"):
        found = rk.compare(Y[:8], A[:8], B[:8], "mse")
    assert found.p_value >= 0.9 * stats.ttest_rel((Y - A)[:8] ** 2, (Y - B)[:8] ** 2).pvalue


@pytest.mark.filterwarnings("ignore:Most of the labels")
def test_a_skewed_sum_has_a_longer_arm_that_its_test_agrees_with():
    y, s = np.random.default_rng(0).lognormal(size=(2, 20_000))
    y[s.argmax()] = 1000
    found = rk.estimate(y, s, "spread")
    assert found.high - found.value > 1.5 * (found.value - found.low)
    for scores in (s, -s):
        p_value = rk.estimate(y, scores, "spread").p_value
        edge = rk.estimate(y, scores, "spread", 1 - p_value)
        assert min(abs(edge.low), abs(edge.high)) < 1e-9
    assert rk.estimate(y * 1e-15, s, "spread").p_value == pytest.approx(found.p_value)


@pytest.mark.filterwarnings("ignore::rankeval.RankevalWarning")
def test_results_print_in_a_windows_code_page():
    weights = np.exp(3 * B[:200])
    for result in (
        rk.estimate(Y, A),
        rk.compare(Y[:200], A[:200], B[:200], sample_weight=weights),
        rk.compare(Y, np.where(IDS < 9, 0, A), B, "spearman", within=IDS),
        rk.by_group(Y, A, IDS),
        rk.iroc_band(Y, A, n_resamples=2),
    ):
        assert repr(result).isascii()
