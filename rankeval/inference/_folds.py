"""Nadeau and Bengio's corrected t, for the overlapping folds of a cross-validation."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from rankeval._utils import Floats, Mask
from rankeval.inference._intervals import UNBOUNDED, ZERO, Tests, t_tests
from rankeval.inference._multiple import pair_table
from rankeval.inference._sampling import gap_columns

if TYPE_CHECKING:
    import pandas as pd


def corrected_interval(values: Floats, test_share: float, confidence: float) -> tuple[float, float]:
    """An interval for the mean of the folds. ``test_share`` is n_test/n_train."""
    used, scale = np.ones((1, len(values)), bool), np.abs(values).max(initial=0)
    return _corrected(values[None], used, scale, test_share, confidence).first()[2:4]


def fold_pairs(
    names: Sequence[str], values: Floats, test_share: float, confidence: float
) -> "pd.DataFrame":
    """Every pair of learners, on the folds that both have. `values` has a row for each learner."""
    first, second = values[np.array(np.triu_indices(len(values), 1))]
    used = ~np.isnan(first) & ~np.isnan(second)
    scale = np.maximum(np.abs(first), np.abs(second)).max(axis=1, where=used, initial=0)
    with np.errstate(invalid="ignore"):  # An error may be infinite.
        tests = _corrected(first - second, used, scale, test_share, confidence)
    are_equal = (tests.se == 0) & (np.abs(tests.value) <= ZERO * scale)
    tests.low[are_equal], tests.high[are_equal], tests.p_value[are_equal] = 0, 0, 1
    columns = gap_columns(_means(first, used), _means(second, used), tests, used.sum(axis=1))
    return pair_table(names, [columns])


@np.errstate(invalid="ignore")
def _means(values: Floats, used: Mask) -> Floats:
    return np.asarray(values.sum(axis=1, where=used) / used.sum(axis=1))


@np.errstate(divide="ignore", invalid="ignore")
def _corrected(
    values: Floats, used: Mask, scale: Floats, test_share: float, confidence: float
) -> Tests:
    """For each row, the standard error is s·√(1/J + n_test/n_train) over its J folds."""
    counts, means = used.sum(axis=1), _means(values, used)
    spread = np.sqrt(_means((values - means[:, None]) ** 2, used) * counts / (counts - 1))
    se = np.where(spread <= ZERO * scale, 0, spread) * np.sqrt(1 / counts + test_share)
    return t_tests(means, se, counts - 1, 0, UNBOUNDED, confidence)
