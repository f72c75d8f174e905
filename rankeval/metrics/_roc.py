"""The bipartite problem: the ROC curve and the area under it."""

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import uint64

from rankeval._utils import Array, Floats, both, kernel
from rankeval.exceptions import InputError
from rankeval.metrics._classes import check_classes
from rankeval.metrics._columns import as_series, convert
from rankeval.metrics._inputs import NanPolicy
from rankeval.metrics._ranking import rank
from rankeval.metrics._sample import rescaled
from rankeval.metrics._statistics import warn_undefined

_ONE_CLASS = "all labels are equal, or on one side of the level, so there is only one class"


@dataclass(frozen=True, eq=False, repr=False)
class RocCurve:
    """The corners of a ROC curve, to be joined by straight lines.

    Point k calls a row positive if its score is at least `thresholds[k]`. The first point is
    (0, 0), where no row is; its threshold is infinity.
    """

    fpr: Floats
    tpr: Floats
    thresholds: Array
    area: float

    def __repr__(self) -> str:
        return f"RocCurve(area={self.area:.4f}, {len(self.fpr)} points)"


def roc_curve(
    y_true: Any,
    y_score: Any,
    *,
    level: Any = None,
    pos_label: Any = None,
    sample_weight: Any = None,
    nan_policy: NanPolicy = "raise",
) -> RocCurve:
    """The ROC curve, with a corner at every distinct score. Tied scores give a diagonal.

    `level` splits continuous labels into y > level against the rest, or y ≥ level where it is
    the largest label. Otherwise there must be two classes, as for `auc`.

    >>> roc_curve([1.5, 2.5, 7.0, 9.0], [0.1, 0.4, 0.35, 0.8], level=5).tpr
    array([0. , 0.5, 0.5, 1. , 1. ])
    """
    given = {"y_true": y_true, "y_score": y_score}
    column = convert(y_score, "y_score")
    rows = check_classes(given, sample_weight, nan_policy, pos_label, level, {"y_score": column})
    positive, scores = rows.columns
    fpr, tpr, leaders = corners(positive, scores, rows.weights)
    if scores.dtype.kind == "f" and column.are_numbers:
        thresholds = np.append(np.inf, scores[leaders])
    else:
        own = own_values(y_score, "y_score", rows.kept, leaders)
        fits = own.dtype.kind in "biu" and np.abs(own.astype(np.float64)).max() < 2**53
        thresholds = np.append(np.inf, own if fits else own.astype(object))
    if np.isnan(fpr[-1] + tpr[-1]):
        warn_undefined("The ROC curve", _ONE_CLASS)
    return RocCurve(fpr, tpr, thresholds, area_under(fpr, tpr))


def own_values(values: Any, name: str, kept: Array | None, rows: Array) -> Array:
    """Some of the checked rows of a column, in the type that the caller gave them."""
    places = rows if kept is None else np.flatnonzero(kept)[rows]
    if type(values) is np.ndarray and values.dtype.kind in "biuf":
        return values.ravel()[places]
    own: Array = as_series(values, name).iloc[places].to_numpy()
    return own


def auc(
    y_true: Any,
    y_score: Any,
    *,
    pos_label: Any = None,
    max_fpr: float | None = None,
    level: Any = None,
    sample_weight: Any = None,
    nan_policy: NanPolicy = "raise",
) -> float:
    """The area under the ROC curve: P(a positive outscores a negative), ties counting half.

    The positive class is the higher of two labels, or `pos_label`, or the labels beyond `level`.
    `max_fpr` gives the area up to that false positive rate, standardised so that chance is 0.5
    and a perfect score 1 (McClish, 1989).

    >>> auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.75
    """
    check_max_fpr(max_fpr)
    given = {"y_true": y_true, "y_score": y_score}
    rows = check_classes(given, sample_weight, nan_policy, pos_label, level)
    positive, scores = rows.columns
    positives = int(np.count_nonzero(positive))
    if positives in (0, len(positive)):
        warn_undefined("auc", _ONE_CLASS)
        return float("nan")
    if max_fpr is None and rows.weights is None:
        return _mann_whitney(positive, positives, scores)
    return area_under(*corners(positive, scores, rows.weights)[:2], max_fpr)


def check_max_fpr(max_fpr: Any) -> None:
    if max_fpr is not None and not (isinstance(max_fpr, numbers.Real) and 0 < float(max_fpr) <= 1):
        raise InputError(f"max_fpr must be above 0 and at most 1; got {max_fpr!r}.")


def corners(positive: Array, scores: Array, weights: Floats | None) -> tuple[Floats, Floats, Array]:
    """The curve's corners from the highest score down, and a row that has each score."""
    order, bounds = rank(scores)
    is_positive = positive[order]
    weight = 1.0 if weights is None else rescaled(weights)[order]
    negatives, positives = (
        np.add.reduceat(members * weight, bounds[:-1]) for members in (~is_positive, is_positive)
    )
    return rates(negatives), rates(positives), order[bounds[-2::-1]]


def rates(mass: Floats) -> Floats:
    """The share of one class's weight at or above each score level, from the top down."""
    sums = np.append(0.0, np.cumsum(mass[::-1]))
    return sums / sums[-1] if sums[-1] else np.full(len(sums), np.nan)


def area_under(fpr: Floats, tpr: Floats, max_fpr: float | None = None) -> float:
    """The area under a curve, or its standardised part up to `max_fpr`."""
    if np.isnan(fpr[-1] + tpr[-1]):
        return float("nan")
    limit = 1.0 if max_fpr is None else float(max_fpr)
    if limit < 1:
        stop = int(np.searchsorted(fpr, limit, side="right"))
        edge = np.interp(limit, fpr[stop - 1 : stop + 1], tpr[stop - 1 : stop + 1])
        fpr, tpr = np.append(fpr[:stop], limit), np.append(tpr[:stop], edge)
    # Dividing by the summed widths makes a perfect curve exactly 1, whatever the rounding.
    widths = np.diff(fpr)
    height = float((widths * (tpr[1:] + tpr[:-1])).sum() / (2 * widths.sum()))
    return height if limit == 1 else 0.5 * (1 + (height - limit / 2) / (1 - limit / 2))


def _mann_whitney(positive: Array, positives: int, scores: Array) -> float:
    """With two classes and no weights no row numbers are needed: sort each class, and merge."""
    n = len(scores)
    parted = np.empty(n, scores.dtype)
    _part(positive, scores, parted)
    low, high = parted[: n - positives], parted[n - positives :]
    both(low.sort, high.sort, n)
    half = positives // 2
    counts = both(lambda: _outscored(low, high[:half]), lambda: _outscored(low, high[half:]), n)
    return sum(counts) / (2 * positives * (n - positives))


@kernel
def _part(positive: Array, scores: Array, out: Array) -> None:
    """Negatives from the front and positives from the back, with no branch to mispredict."""
    front, back = uint64(0), uint64(len(scores) - 1)
    for row in range(len(scores)):
        out[front] = out[back] = scores[row]
        front += uint64(not positive[row])
        back -= uint64(positive[row])


@kernel
def _outscored(low: Array, high: Array) -> int:
    """Twice the number of pairs in which `high` wins, plus the ties. Both are sorted."""
    if len(high) == 0:
        return 0
    n, m = uint64(len(low)), uint64(len(high))
    # Two merges run together: one passes the lower negatives, the other the equal ones too.
    lower = upto = uint64(np.searchsorted(low, high[0]))
    strict = loose = total = uint64(0)
    while (strict < m and lower < n) or (loose < m and upto < n):
        if strict < m and lower < n:
            passes = uint64(low[lower] < high[strict])
            total += lower * (uint64(1) - passes)
            lower += passes
            strict += uint64(1) - passes
        if loose < m and upto < n:
            passes = uint64(low[upto] <= high[loose])
            total += upto * (uint64(1) - passes)
            upto += passes
            loose += uint64(1) - passes
    return total + n * (m - strict + m - loose)  # type: ignore[return-value]
