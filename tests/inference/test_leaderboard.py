import itertools

import numpy as np
import pytest
from scipy import stats

import rankeval as rk
from rankeval.exceptions import collecting
from rankeval.inference import Design, fold_pairs, leaderboard, standings
from rankeval.inference._across import _wilcoxon
from rankeval.metrics import measure_each

RANDOM = np.random.default_rng(0)
Y, IDS = RANDOM.normal(size=600), np.arange(600) // 20
SCORES = {
    name: Y + noise * RANDOM.normal(size=600)
    for name, noise in {"weak": 3, "good": 1, "same": 1, "noise": 1000}.items()
}
DESIGNS = [{}, {"cluster": IDS}, {"within": IDS}, {"within": IDS, "cluster": IDS // 3}]


def board(scores, metric="iauc", y=Y, design=None, **roles):
    """A leaderboard, and its notes."""
    measured = measure_each(rk.get_metric(metric), y, scores, **roles)
    with collecting() as notes:
        return leaderboard(dict(zip(scores, measured, strict=True)), design or Design()), notes


@pytest.mark.parametrize("roles", DESIGNS)
def test_scores_are_ranked_by_significance_and_set_against_the_leader(roles):
    found, _ = board(SCORES, **roles)
    table = found.estimates.set_index("score")
    assert table["rank"].tolist() == [3, 1, 1, 4]
    assert table.tied.tolist() == [False, True, True, False]
    leader = table.value.idxmax()
    assert table.index[table.best].tolist() == [leader]
    np.testing.assert_allclose(table.q_value, stats.false_discovery_control(table.p_value))
    assert table.p_holm.min() == pytest.approx(4 * table.p_value.min(), rel=1e-12, abs=0)
    for name in ("weak", "noise"):
        pair, row = rk.compare(Y, SCORES[name], SCORES[leader], **roles), table.loc[name]
        ends = (row.difference, row.difference_low, row.difference_high)
        assert ends == pytest.approx((pair.difference, pair.low, pair.high))
        assert row.p_leader in found.pairs.p_holm.tolist()
        assert row.p_leader > 1.5 * pair.p_value


def test_a_lower_error_leads():
    table = board(SCORES, "mae")[0].estimates
    assert (table["rank"].tolist(), table.best.argmax()) == ([3, 1, 1, 4], table.value.argmin())


def test_a_constant_score_is_not_tied_with_a_perfect_one():
    table = board({"flat": np.zeros(600), "perfect": Y, "twin": np.exp(Y)})[0].estimates
    assert (table.tied.tolist(), table["rank"].tolist()) == ([False, True, True], [3, 1, 1])


def test_a_score_with_no_value_ranks_last():
    table = board({"flat": np.zeros(600), "good": SCORES["good"]}, "spearman")[0].estimates
    assert (table.tied.tolist(), table["rank"].tolist()) == ([False, True], [2, 1])


def test_an_infinite_error_ranks_last():
    scores = {"wild": np.r_[np.inf, Y[1:]], "good": SCORES["good"]}
    table = board(scores, "mse", design=Design(n_resamples=20))[0].estimates
    assert (table.tied.tolist(), table["rank"].tolist()) == ([False, True], [2, 1])


@pytest.mark.parametrize("metric", ["iauc", "spearman", "gini", "ndcg", "mae", "mse"])
@pytest.mark.parametrize("y", [[1], [1, 2], [3] * 60], ids=len)
@pytest.mark.parametrize("grouped", [False, True])
def test_labels_with_next_to_nothing_to_rank_tell_no_scores_apart(y, metric, grouped):
    scores = {name: SCORES[name][: len(y)] for name in ("good", "same")}
    within = np.arange(len(y)) // 30 if grouped else None
    found, _ = board(scores, metric, y, Design(n_resamples=20), within=within)
    assert not (found.pairs.p_holm < 0.01).any()
    assert len(found.groups()) == (2 * len(set(within)) if grouped else 0)


@pytest.mark.slow
def test_the_best_of_thirty_useless_scores_seldom_beats_chance():
    raw = corrected = 0
    for y, *scores in np.random.default_rng(0).normal(size=(40, 31, 500)):
        found, notes = board({f"s{k}": score for k, score in enumerate(scores)}, y=y)
        raw += (is_raw := found.estimates.p_value.min() < 0.05)
        corrected += (is_corrected := found.estimates.p_holm.min() < 0.05)
        if is_raw and not is_corrected:
            assert any("leave out chance" in note and "all 30 scores" in note for note in notes)
    assert corrected <= 4 < 25 <= raw


@pytest.mark.parametrize("metric", ["iauc", "spread", "mse"])
@pytest.mark.parametrize("roles", DESIGNS[:3])
def test_a_one_sided_bound_is_an_end_of_the_interval_at_twice_the_risk(metric, roles):
    scores = {name: SCORES[name] for name in ("weak", "good")}
    found, both = (
        board(scores, metric, design=Design(c, n_resamples=50), **roles)[0] for c in (0.95, 0.9)
    )
    for side in ("low", "high"):
        assert found.bound("good", side=side) == pytest.approx(both.estimates[side][1])
        assert found.bound("weak", "good", side) == pytest.approx(both.pairs[side][0])
    assert found.bound("good", "weak") == pytest.approx(-both.pairs.high[0])


@pytest.mark.slow
def test_nearly_equal_scores_lose_no_digits_and_threads_change_nothing(monkeypatch):
    y, noise = np.random.default_rng(0).normal(size=(2, 50_000))
    a = y + noise
    b, neighbours = a.copy(), np.argsort(a)[25_000:25_002]
    b[neighbours] = a[neighbours[::-1]]
    scores = {"a": a, "b": b, "c": noise, "flat": np.zeros(50_000)}
    found = []
    for threads in ("1", "2"):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        found.append(board(scores, "spearman", y))
    assert found[0][0].pairs.equals(found[1][0].pairs)
    assert found[0][1] == found[1][1] != []
    first, second = measure_each(rk.get_metric("spearman"), y, {"a": a, "b": b})
    gap = first.influence(first.value())[1] - second.influence(second.value())[1]
    assert found[0][0].pairs.se[0] == pytest.approx(np.linalg.norm(gap), rel=1e-9, abs=0)


def test_the_bootstrap_can_tell_many_pairs_apart():
    scores = {f"s{k}": Y + 2**k * SCORES["noise"] / 1000 for k in range(8)}
    assert rk.compare_all(Y, scores, "mse", n_resamples=100).p_holm.max() < 1e-6


def test_learners_are_paired_by_the_corrected_t_on_the_folds_that_both_have():
    values = np.array([[3, 4, 6, 5, 9], [1, np.nan, 2, 4, 3], [3, 4, 6, 5, 9], [np.nan] * 5])
    pairs = fold_pairs(list("abcd"), values, 0.25, 0.9)
    assert list(zip(pairs.a, pairs.b, strict=True)) == list(itertools.combinations("abcd", 2))
    se = np.std([2, 4, 1, 6], ddof=1) * np.sqrt(1 / 4 + 0.25)
    expected = (5.75, 3.25, 3.25 - stats.t.ppf(0.95, 3) * se, 2 * stats.t.sf(3.25 / se, 3), 4)
    assert tuple(pairs.loc[0, ["value_a", "difference", "low", "p_value", "n"]]) == pytest.approx(
        expected
    )
    assert pairs.loc[1, ["low", "high", "p_value"]].tolist() == [0, 0, 1]
    table = standings([5.4, 2.5, 5.4, np.nan], pairs, True, 0.9)
    assert table.p_leader[1] == pytest.approx(3 * pairs.p_value[0])
    assert (table.tied.tolist(), table["rank"].tolist()) == ([True] * 3 + [False], [1, 1, 1, 4])


def test_wilcoxons_test_is_exact_under_ties():
    gaps = np.array([1, 1, -1, 2, 2, 0, 3, -2, 5, 5, 0.0])
    ranks = stats.rankdata(np.abs(gaps[gaps != 0]))
    sums = np.array(list(itertools.product((-1, 1), repeat=9))) @ ranks
    expected = np.mean(np.abs(sums) >= abs(np.sign(gaps[gaps != 0]) @ ranks))
    assert _wilcoxon(gaps, np.zeros(11)) == expected
    untied = stats.wilcoxon(Y[:40] + 0.3, method="exact").pvalue
    assert _wilcoxon(Y[:40] + 0.3, np.zeros(40)) == pytest.approx(untied)
    assert _wilcoxon(gaps, gaps) == 1
