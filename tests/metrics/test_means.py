"""`pearson` and `mae` against other libraries, in groups, and on awkward numbers."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import mean_absolute_error

import rankeval as rk
from tests.oracles import ones, samples


def test_values_equal_numpy_and_scikit_learn():
    for y, s, w in samples(60):
        cov = np.cov(y, s, aweights=ones(w, y))
        expected = cov[0, 1] / np.sqrt(cov[0, 0] * cov[1, 1])
        assert rk.pearson(y, s, sample_weight=w) == pytest.approx(expected, abs=1e-12)
        expected = mean_absolute_error(y, s, sample_weight=w)
        assert rk.mae(y, s, sample_weight=w) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(("unit", "origin"), [(1e-200, 0), (1e200, 0), (1, 1e15)])
def test_pearson_ignores_the_unit_and_the_origin(unit, origin):
    y, s = np.array([1, 2, 3, 10.0]), np.array([1, 3, 2, 4.0])
    expected = stats.pearsonr(y, s).statistic
    assert rk.pearson(y * unit + origin, s * unit + origin) == pytest.approx(expected, abs=1e-14)


def test_pearson_of_a_constant_is_undefined_and_not_rounding_noise():
    with pytest.warns(rk.UndefinedMetricWarning, match="all scores are equal"):
        assert np.isnan(rk.pearson([1, 2, 4], [0.1] * 3))
    y, groups = [0.1, 0.1, 0.1, 1, 3, 2], list("aaabbb")
    with pytest.warns(rk.RankevalWarning, match="Only one group"):
        result = rk.by_group(y, [1, 2, 3] * 2, groups, "pearson")
    assert result.skipped.reason.tolist() == ["all labels are equal"]
    assert result.mean == pytest.approx(0.5)


@pytest.mark.parametrize("metric", [rk.pearson, rk.mae])
def test_scores_must_be_finite_numbers(metric):
    with pytest.raises(rk.InputError, match="adds up the scores, and 1 of the 3 are infinite"):
        metric([1, 2, 3], [1, 2, np.inf])
    with pytest.raises(rk.InputError, match="y_score must hold numbers"):
        metric([1, 2, 3], np.arange(3).astype("datetime64[D]"))
    with pytest.raises(rk.InputError, match="y_score must hold numbers"):
        rk.estimate([1, 2, 3], pd.Categorical(list("abc"), ordered=True), metric.__name__)


def test_mae_is_a_loss_on_the_scale_of_the_label():
    metric = rk.get_metric("mae")
    assert (metric.needs_scale, metric.higher_is_better) == (True, False)
    assert rk.scorer("mae")(lambda X: X, [1, 5], [1, 2]) == -1.5
