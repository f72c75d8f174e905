"""Bootstrap bands around ROC and IROC curves."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rankeval._utils import Floats, check_confidence
from rankeval.exceptions import InputError, warn
from rankeval.inference._problem import Problem, pose
from rankeval.inference._spread import clusters_of, percentile_tail, resamples
from rankeval.metrics import NanPolicy, Sample, Weighting, iroc_of, ranked

_POINTS = 201
# A bootstrap sample's curve is noisy anyway, so it may use quantiles of the levels sooner.
_EVERY_LEVEL = 256


@dataclass(frozen=True, eq=False, repr=False)
class Band:
    """A curve at evenly spaced false positive rates, and an interval for it at each.

    The band is pointwise: it need not hold the whole true curve at once.
    """

    fpr: Floats
    tpr: Floats
    low: Floats
    high: Floats
    area: float
    confidence: float

    def __repr__(self) -> str:
        widest = float(np.max(self.high - self.low))
        return f"Band(area={self.area:.4f}, {self.confidence:.0%}, at most {widest:.3f} wide)"


def roc_band(
    y_true: Any,
    y_score: Any,
    confidence: float = 0.95,
    cluster: Any = None,
    *,
    level: Any = None,
    pos_label: Any = None,
    n_resamples: int = 500,
    seed: int = 0,
    sample_weight: Any = None,
    nan_policy: NanPolicy = "raise",
) -> Band:
    """`roc_curve` with a seeded bootstrap band."""
    options = {"sample_weight": sample_weight, "nan_policy": nan_policy}
    options |= {"level": level, "pos_label": pos_label}
    problem = pose(y_true, {"y_score": y_score}, "auc", options, ("cluster", cluster))
    return _band(problem, confidence, n_resamples, seed)


def iroc_band(
    y_true: Any,
    y_score: Any,
    confidence: float = 0.95,
    cluster: Any = None,
    *,
    weighting: Weighting = "triplet",
    n_resamples: int = 500,
    seed: int = 0,
    sample_weight: Any = None,
    nan_policy: NanPolicy = "raise",
) -> Band:
    """`iroc_curve` with a seeded bootstrap band."""
    options = {"sample_weight": sample_weight, "nan_policy": nan_policy, "weighting": weighting}
    problem = pose(y_true, {"y_score": y_score}, "iauc", options, ("cluster", cluster))
    return _band(problem, confidence, n_resamples, seed)


def _band(problem: Problem, confidence: float, n_resamples: int, seed: int) -> Band:
    check_confidence(confidence)
    statistic = problem.statistic
    if statistic is None:
        raise InputError(f"{problem.metric.name} has no curve.")
    grid = np.linspace(0, 1, _POINTS)

    def heights(sample: Sample, *every_level: int) -> Floats:
        curve = iroc_of(sample, statistic, statistic.value(sample), *every_level)
        return np.interp(grid, curve.fpr, curve.tpr)

    sample = ranked(problem.labels, problem.scores[0], problem.weights)
    area = statistic.reported(problem.metric.name, sample)
    draws = resamples(problem, n_resamples, seed)
    curves = np.array([heights(sample.reweighted(counts), _EVERY_LEVEL) for counts in draws])
    curves = curves[~np.isnan(curves[:, 0])]
    if area == area and len(curves) < 0.99 * n_resamples:
        warn(
            f"The curve is undefined in {n_resamples - len(curves)} of {n_resamples} bootstrap "
            "samples. The band rests on the rest, and may be too narrow."
        )
    tail = percentile_tail(confidence, clusters_of(problem)[1])
    low, high = np.full((2, _POINTS), np.nan)
    if len(curves) > 1:
        low, high = np.quantile(curves, [tail, 1 - tail], axis=0)
    return Band(grid, heights(sample), low, high, area, confidence)
