"""Nadeau and Bengio's corrected t, for the overlapping folds of a cross-validation."""

import math

import numpy as np

from rankeval._utils import Floats
from rankeval.inference._intervals import ZERO, critical, two_sided


def corrected_se(values: Floats, test_share: float, scale: float) -> float:
    """s·√(1/J + n_test/n_train) over J folds; NaN where the folds show no spread to go by."""
    if len(values) < 2 or not np.isfinite(values).all():
        return math.nan
    spread = float(np.std(values, ddof=1))
    if spread <= ZERO * scale:
        return math.nan
    return spread * math.sqrt(1 / len(values) + test_share)


def corrected_interval(values: Floats, test_share: float, confidence: float) -> tuple[float, float]:
    """An interval for the mean of the folds. ``test_share`` is n_test/n_train."""
    se = corrected_se(values, test_share, float(np.abs(values).max(initial=0)))
    if math.isnan(se):
        return math.nan, math.nan
    half = critical(confidence, len(values) - 1) * se
    return float(values.mean()) - half, float(values.mean()) + half


def corrected_p_value(first: Floats, second: Floats, test_share: float) -> float:
    """The two-sided p-value of two learners' values on the same folds."""
    if len(first) < 2 or not (np.isfinite(first).all() and np.isfinite(second).all()):
        return math.nan
    differences, scale = first - second, float(np.abs([first, second]).max())
    if np.abs(differences).max() <= ZERO * scale:
        return 1.0
    t = float(differences.mean()) / corrected_se(differences, test_share, scale)
    return two_sided(t, len(differences) - 1)
