import numpy as np
import pytest
from scipy import stats

from rankeval.exceptions import InputError
from rankeval.harness._assemble import assemble
from rankeval.harness._records import DatasetInfo, Fold, LearnerInfo, MetricInfo, Outcome, Run


def result_of(values, higher_is_better=True):
    """A result from {data set: {learner: its folds}}, each of 80 training and 20 test rows."""
    cells, outcomes = [], {}
    for dataset, learners in values.items():
        for learner, folds in learners.items():
            for split, value in enumerate(folds):
                key = f"{dataset}/{learner}/{split}"
                cells.append(Fold(dataset, learner, split, 0, 80, 20, key, ""))
                outcomes[key] = Outcome("ok", fit_seconds=2.0, values={"m": value})
    run = Run(
        started="",
        command=None,
        settings={"tune": 0},
        versions={},
        datasets=tuple(
            DatasetInfo(d, 100, (), "k-fold", 5, None, {}, False, False) for d in values
        ),
        learners=tuple(LearnerInfo(name, None, "", {}, False, {}) for name in learners),
        metrics=(MetricInfo("m", "m", higher_is_better, 0.0, 1.0, 0.5),),
        folds=tuple(cells),
        notes=(),
    )
    return assemble(run, outcomes, {})


def summary_of(higher_is_better=True, **learners):
    return result_of({"d": learners}, higher_is_better).summary().set_index("learner")


def across_of(table, **options):
    named = {
        f"d{i}": dict(zip("abcd", ([v] for v in row), strict=False)) for i, row in enumerate(table)
    }
    return result_of(named, **options).across()


A, B, C = np.array([[80, 82, 78, 85, 75], [77, 80, 77, 80, 71], [70, 83, 71, 80, 76]]) / 100
WIDER = np.sqrt((1 / 5 + 20 / 80) / (1 / 5))


def test_the_interval_is_the_plain_one_widened_by_nadeau_and_bengio():
    row = summary_of(a=A).loc["a"]
    plain = stats.ttest_1samp(A, 0).confidence_interval()
    assert row["mean"] == pytest.approx(0.8)
    assert row["high"] - 0.8 == pytest.approx(0.8 - row["low"])
    assert row["high"] - 0.8 == pytest.approx((plain.high - 0.8) * WIDER)


def test_tests_against_the_best_are_paired_corrected_and_holm_adjusted_over_all_pairs():
    table = summary_of(b=B, a=A, c=C)
    raw = [2 * stats.t.sf(stats.ttest_rel(A, other).statistic / WIDER, 4) for other in (B, C)]
    assert raw[0] * 3 < raw[1] * 2 < 1
    assert table["best"].tolist() == [False, True, False]
    assert table["difference"].tolist() == pytest.approx([-0.03, 0, -0.04])
    assert table["p_value"].tolist() == pytest.approx([3 * raw[0], np.nan, 2 * raw[1]], nan_ok=True)


def test_pairs_have_every_difference_with_its_interval_on_each_data_set():
    result = result_of({"d": {"a": A, "b": B, "c": C}, "e": {"a": C, "b": B, "c": A}})
    pairs = result.pairs()
    assert (pairs["dataset"] + pairs["a"] + pairs["b"]).tolist() == [
        dataset + pair for dataset in "de" for pair in ("ab", "ac", "bc")
    ]
    half = (stats.ttest_rel(A, B).confidence_interval().high - 0.03) * WIDER
    expected = [0.03, 0.03 - half, 0.03 + half, result.summary()["p_value"][1]]
    assert pairs.loc[0, ["difference", "low", "high", "p_holm"]].tolist() == pytest.approx(expected)
    assert result_of({"d": {"a": A}}).pairs().columns.equals(pairs.columns)


def test_the_matrix_has_means_those_that_lead_and_ranks():
    gap = [0.99, 0.99, 0.99, 0.99, None]
    result = result_of({"d": {"a": A, "b": A - B / 5, "c": C}, "e": {"a": gap, "b": B, "c": B}})
    assert result.matrix().loc["d"].to_dict() == pytest.approx({"a": 0.8, "b": 0.646, "c": 0.76})
    assert result.matrix("m", "leading").to_numpy().tolist() == [[1, 0, 1], [0, 1, 1]]
    ranks = result.matrix("m", "rank")
    assert ranks.to_numpy().tolist() == [[1, 3, 2], [3, 1.5, 1.5]]
    assert ranks.to_numpy().tolist() == result.across().ranks.to_numpy().tolist()


def test_lower_can_be_better():
    assert summary_of(False, a=A, b=B, c=C)["best"].idxmax() == "c"


def test_an_undefined_fold_is_counted_and_not_averaged_as_zero():
    result = result_of({"d": {"gap": [0.8, None, 0.6], "whole": [0.5, 0.1, 0.4]}})
    gap, whole = result.summary().itertuples()
    assert (gap.mean, gap.folds_ok, gap.folds) == (pytest.approx(0.7), 2, 3)
    assert (gap.best, whole.best) == (False, True)
    assert gap.difference == pytest.approx(0.25)
    assert (gap.low, gap.high) == (0, 1)
    assert "2 of 3" in repr(result)


def test_nobody_is_best_if_all_have_missing_folds():
    table = summary_of(a=[0.8, None], b=[None, None])
    assert not table["best"].any()
    assert table[["difference", "p_value"]].isna().all(axis=None)


def test_no_spread_is_not_certainty():
    table = summary_of(a=[0.7] * 3, same=[0.7] * 3, flat=[0.5] * 3)
    assert table[["low", "high"]].isna().all(axis=None)
    assert table["p_value"].tolist() == pytest.approx([np.nan, 1, np.nan], nan_ok=True)
    assert summary_of(a=[0.7], b=[0.6])[["low", "high", "p_value"]].isna().all(axis=None)


def test_bad_arguments_are_named():
    result = result_of({"d": {"a": A, "b": B}})
    with pytest.raises(InputError, match="metric must be one of 'm'"):
        result.summary("iauc")
    with pytest.raises(InputError, match="confidence must be between 0 and 1"):
        result.estimates(confidence=95)
    with pytest.raises(InputError, match="two data sets"):
        result.across()


def test_across_data_sets_agrees_with_scipy():
    table = np.random.default_rng(0).uniform(0.5, 0.6, (12, 3)) + np.array([0.0, 0.2, 0.01])
    across = across_of(table)
    assert across.friedman_p_value == pytest.approx(stats.friedmanchisquare(*table.T).pvalue)
    assert across.table.iloc[0].tolist() == ["b", 1, 24, 0, 0, 0]
    raw = [stats.wilcoxon(table[:, i], table[:, j]).pvalue for i, j in [(1, 0), (0, 2)]]
    assert across.pairs["p_value"].tolist() == pytest.approx([3 * raw[0], 3 * raw[0], raw[1]])
    assert [set(clique) for clique in across.cliques] == [{"a", "c"}]
    assert across_of(table, higher_is_better=False).table["learner"].iloc[-1] == "b"


def test_a_missing_learner_ranks_last_and_ties_share_ranks():
    across = across_of([[None, 0.6, 0.6], [0.9, 0.1 + 0.2, 0.3], [None, None, None]])
    assert across.ranks.to_numpy().tolist() == [[3, 1.5, 1.5], [1, 2.5, 2.5]]
    assert across.table.set_index("learner").loc["a"].tolist() == [2, 2, 0, 2, 1]
    assert across.left_out == ("d2",)
    assert "d2" in repr(across)


def test_equal_learners_cannot_be_told_apart():
    across = across_of([[0.5] * 3] * 4)
    assert (across.friedman_p_value, across.cliques) == (1, (("a", "b", "c"),))
