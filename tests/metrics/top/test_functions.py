"""The top-of-list metrics against exact values, every way of breaking ties, and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import ndcg_score

import rankeval as rk
from tests.oracles import TOP_DEFINITIONS, samples

Y = [0, 1, 2, 3, 5, 9]
S = [3, 1, 2, 6, 4, 5]
WEIGHTED = ["top_recall(top=0.3)", "enrichment(top=0.3)", "spread(top=0.3)", "gini"]
every_metric = pytest.mark.parametrize("spec", TOP_DEFINITIONS)


def function(spec):
    return rk.get_metric(spec).function


def gains(count, largest=30):
    """Samples whose labels start at 0, with some on each side of 0.05."""
    for y, s, w in samples(count, largest):
        if np.ptp(y) > 0.05:
            yield y - y.min(), s, w


@pytest.mark.parametrize(
    ("s", "values"),
    [
        (S, [0.7139957680, 1 / 2, 9 / 5, 9 / 2, 18 / 29, 1]),
        ([1, 1, 2, 3, 2, 2], [0.5236645507, 1 / 3, 5 / 4, 11 / 3, 27 / 58, 0.8972620153]),
        ([7] * 6, [0.4472718723, 1 / 3, 1, 0, 0, 1 / 2]),
    ],
)
def test_exact_values(s, values):
    found = [metric(Y, s, k=2) for metric in (rk.ndcg, rk.top_recall, rk.enrichment, rk.spread)]
    found += [rk.gini(Y, s), rk.bedroc(Y, s, alpha=5, level=2.5)]
    assert found == pytest.approx(values, abs=1e-10)


@every_metric
def test_is_the_mean_over_all_ways_of_breaking_ties(spec):
    for y, s, _ in gains(40, largest=7):
        assert function(spec)(y, s) == pytest.approx(TOP_DEFINITIONS[spec](y, s), abs=1e-12)


@pytest.mark.parametrize("k", [None, 1, 10, 10_000])
@pytest.mark.parametrize("digits", [0, 2, 16])
def test_ndcg_equals_scikit_learn(k, digits):
    random = np.random.default_rng(digits)
    y = random.exponential(size=5000).round(digits)
    s = (y + random.normal(size=len(y))).round(digits)
    assert rk.ndcg(y, s, k) == pytest.approx(ndcg_score([y], [s], k=k), abs=1e-12)
    expected = ndcg_score([2**y - 1], [s], k=k)
    assert rk.ndcg(y, s, k, gain="exponential") == pytest.approx(expected, abs=1e-12)


def test_gini_of_two_classes_is_twice_the_auc_less_one():
    for y, s, w in samples(30):
        expected = 2 * rk.auc(y > y.min(), s, sample_weight=w) - 1
        assert rk.gini(y > y.min(), s, sample_weight=w) == pytest.approx(expected, abs=1e-12)


@every_metric
def test_only_the_order_of_the_scores_matters_and_never_that_of_the_rows(spec):
    metric, random = function(spec), np.random.default_rng(1)
    for y, s, _ in gains(30):
        same, order = pytest.approx(metric(y, s), abs=1e-12), random.permutation(len(y))
        assert metric(y[order], s[order]) == same
        assert metric(y, s**3 * 1e-12) == same
        assert metric(y, np.where(s == s.max(), np.inf, s)) == same
        assert metric([*y, np.nan, 1], [*s, 1, np.nan], nan_policy="omit") == same


@pytest.mark.parametrize("spec", WEIGHTED)
def test_weights_are_repeats_of_any_scale(spec):
    metric, random = function(spec), np.random.default_rng(2)
    for y, s, _ in gains(30):
        w = random.integers(1, 5, len(y))
        same = pytest.approx(metric(np.repeat(y, w), np.repeat(s, w)), abs=1e-12)
        for scale in (1, 1e-300, 0.3, 1e300):
            assert metric([*y, 7], [*s, 7], sample_weight=[*w * scale, 0]) == same


@pytest.mark.parametrize("spec", ["gini", "spread(k=2)", "ndcg(gain='minmax')"])
def test_a_far_origin_of_the_labels_loses_no_digits(spec):
    assert function(spec)(np.add(Y, 1e15), S) == function(spec)(Y, S)


@pytest.mark.parametrize("spec", ["ndcg", "top_recall", "bedroc(level=1000)", "gini"])
def test_a_perfect_score_gets_exactly_one(spec):
    y = np.random.default_rng(4).permutation(50_001) // 3
    assert function(spec)(y, y * 1e-12) == 1


def test_the_default_top_is_a_tenth_and_the_boundary_row_counts_in_part():
    y = np.arange(15.0)
    assert rk.enrichment(y, y) == pytest.approx((14 + 13 / 2) / 1.5 / 7)
    assert rk.spread(y, y) == pytest.approx((14 + 13 / 2 - 1 / 2) / 1.5)


def test_a_k_beyond_the_list_takes_all_of_it_and_says_so():
    for metric, value in (rk.top_recall, 1), (rk.enrichment, 1), (rk.spread, 0):
        with pytest.warns(rk.RankevalWarning, match="k=7 is more than the number of rows"):
            assert metric(Y, S, k=7) == pytest.approx(value)


def test_labels_that_have_only_an_order():
    grades = pd.Categorical(list("abcdef"), ordered=True)
    assert rk.top_recall(grades, S, k=2) == 0.5
    assert rk.bedroc(grades, S, level="c") == 1
    assert rk.bedroc(["decoy"] * 3 + ["active"] * 3, S, pos_label="active") == 1
    with pytest.raises(rk.InputError, match="must hold numbers"):
        rk.gini(grades, S)


@pytest.mark.parametrize(
    ("spec", "y", "reason"),
    [
        ("ndcg", [0, 0, 0], "all labels are 0"),
        ("enrichment", [0, 0, 0], "all labels are 0"),
        ("enrichment(level=5)", [1, 2, 3], "no label passes"),
        ("ndcg(gain='minmax')", [0.1] * 3, "all labels are equal"),
        ("top_recall", [0.1] * 3, "all labels are equal"),
        ("gini", [0.1] * 3, "all labels are equal"),
        ("bedroc", [1, 1, 1], "all labels are equal"),
        ("bedroc(level=0)", [1, 2, 3], "one side of the level"),
    ],
)
def test_undefined_values_say_why(spec, y, reason):
    with pytest.warns(rk.UndefinedMetricWarning, match=reason):
        assert np.isnan(function(spec)(y, [1, 2, 3]))


@pytest.mark.parametrize(
    ("spec", "y", "w", "message"),
    [
        ("ndcg(k=2, top=0.5)", Y, None, "not both"),
        ("ndcg(k=0)", Y, None, "k must be a whole number"),
        ("ndcg(k=2.5)", Y, None, "k must be a whole number"),
        ("spread(k=0.1)", Y, None, "write top=0.1"),
        ("spread(top=10)", Y, None, "Write 0.05 for 5%"),
        ("spread(top='10%')", Y, None, "Write 0.05 for 5%"),
        ("ndcg(gain='exp')", Y, None, "gain must be one of"),
        ("bedroc(alpha=0, level=2)", Y, None, "alpha must be a positive number"),
        ("bedroc", Y, None, r"two classes.*bedroc\(level=VALUE\)"),
        ("ndcg", [-1, *Y[1:]], None, "one is -1.*minmax"),
        ("ndcg(gain='exponential')", [-1, *Y[1:]], None, "minmax"),
        ("ndcg(gain='exponential')", [2000, *Y[1:]], None, "overflows"),
        ("enrichment", [-1, *Y[1:]], None, "level=VALUE.*spread"),
        ("gini", [np.inf, *Y[1:]], None, "1 of the 6 are infinite"),
        ("ndcg", Y, S, "cannot use weights"),
        ("bedroc(level=2)", Y, S, "cannot use weights"),
        ("top_recall(k=2)", Y, S, "Give top"),
        ("gini", rk.Censored(Y, event=[1, 1, 0, 1, 1, 1]), None, "gini cannot take censored"),
    ],
)
def test_refusals_name_the_way_out(spec, y, w, message):
    with pytest.raises(rk.InputError, match=message):
        function(spec)(y, S, sample_weight=w)
