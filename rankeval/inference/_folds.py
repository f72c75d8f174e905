"""Nadeau and Bengio's corrected t, for the overlapping folds of a cross-validation."""

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from rankeval._utils import Array, Floats
from rankeval.inference._intervals import UNBOUNDED, ZERO, Tests, t_tests
from rankeval.inference._multiple import pair_table
from rankeval.inference._sampling import gap_columns

if TYPE_CHECKING:
    import pandas as pd


def corrected_interval(values: Floats, test_share: float, confidence: float) -> tuple[float, float]:
    """An interval for the mean of the folds. ``test_share`` is n_test/n_train."""
    return _corrected(values, np.abs(values).max(initial=0), test_share, confidence).first()[2:4]


def corrected_p_value(first: Floats, second: Floats, test_share: float) -> float:
    return float(_pair(first, second, test_share, 0.95)["p_value"][0])


def fold_pairs(
    names: Sequence[str], values: Floats, test_share: float, confidence: float
) -> "pd.DataFrame":
    """Every pair of learners, on the folds that both have. `values` has a row for each learner."""
    pairs = itertools.combinations(values, 2)
    return pair_table(names, [_pair(*pair, test_share, confidence) for pair in pairs])


def _pair(first: Floats, second: Floats, test_share: float, confidence: float) -> dict[str, Array]:
    both = np.array([first, second])
    both = both[:, ~np.isnan(both).any(axis=0)]
    count, scale = both.shape[1], np.abs(both).max(initial=0)
    with np.errstate(invalid="ignore"):  # An error may be infinite, and a learner have no folds.
        gaps, means = both[0] - both[1], both.sum(axis=1) / count
    tests = _corrected(gaps, scale, test_share, confidence)
    if tests.se[0] == 0 and abs(tests.value[0]) <= ZERO * scale:
        tests.low[0], tests.high[0], tests.p_value[0] = 0, 0, 1
    return gap_columns(means[0], means[1:], tests, count)


def _corrected(values: Floats, scale: float, test_share: float, confidence: float) -> Tests:
    """The standard error is s·√(1/J + n_test/n_train) over J folds."""
    count, se = len(values), math.nan
    if count > 1 and np.isfinite(values).all():
        spread = float(np.std(values, ddof=1))
        se = 0 if spread <= ZERO * scale else spread * math.sqrt(1 / count + test_share)
    mean = sum(values.tolist()) / count if count else math.nan
    return t_tests(np.array([mean]), np.array([se], float), count - 1, 0, UNBOUNDED, confidence)
