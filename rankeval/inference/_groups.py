"""A metric inside each date, query or assay, and its mean over them."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from rankeval._utils import Array, Floats, Ids, check_choice, check_confidence, check_count
from rankeval.exceptions import InputError, Note, option
from rankeval.inference._intervals import describe, warn_of_no_spread
from rankeval.inference._series import Lags, check_lags, series_mean
from rankeval.inference._spread import group_weights
from rankeval.metrics import (
    Grouping,
    Measurement,
    Metric,
    MetricSpec,
    NanPolicy,
    Target,
    get_metric,
    measure,
    measure_each,
    warn_undefined,
)

if TYPE_CHECKING:
    import pandas as pd

Average = Literal["equal", "size"]


@dataclass(frozen=True, eq=False, repr=False)
class GroupResult:
    """A metric inside each group, and its mean over them.

    Attributes
    ----------
    metric : str
        The metric's name or spec.
    table : DataFrame
        The columns ``group``, ``n`` and ``value``, in the order of the ids.
    skipped : DataFrame
        The groups that have no value: ``group``, ``n`` and ``reason``.
    mean, se : float
        The mean over `table`, and its Newey–West standard error.
    low, high, confidence : float
        The mean's interval and its level.
    chance, t, p_value : float
        What a useless score gets, and the two-sided test of the mean against it.
    share_above_chance : float
        The share of the groups in which the score is better than chance.
    lags : int
        How many neighbouring groups the standard error allows to be dependent.
    n : int
        The rows in the groups that have a value.
    """

    metric: str
    table: "pd.DataFrame"
    skipped: "pd.DataFrame"
    mean: float
    se: float
    low: float
    high: float
    t: float
    p_value: float
    chance: float | None
    share_above_chance: float
    lags: int
    n: int
    confidence: float

    def __repr__(self) -> str:
        text = (
            f"mean {self.metric} {self.mean:.4f} over {len(self.table):,} groups "
            f"({describe(self.low, self.high, self.confidence)}; "
            f"se {self.se:.2g}, {self.lags} lags)"
        )
        if self.chance is not None:
            text += f"; t {self.t:.2f} against chance; {self.share_above_chance:.0%} above it"
        return text + (f"; {len(self.skipped):,} skipped" if len(self.skipped) else "")


@dataclass(frozen=True)
class PerGroup:
    """One score's value in every group, and why where it is NaN."""

    measured: Measurement
    grouping: Grouping
    values: Floats
    rows: Array
    sizes: Floats | None  # the weights of the groups in their mean; None for equal
    reasons: dict[int, str]


def by_group(
    y_true: ArrayLike,
    y_score: ArrayLike,
    groups: Ids,
    metric: MetricSpec = "iauc",
    lags: Lags = "auto",
    min_size: int = 2,
    average: Average = "equal",
    *,
    confidence: float = 0.95,
    sample_weight: ArrayLike | None = None,
    nan_policy: NanPolicy = "raise",
    **options: object,
) -> GroupResult:
    """Measure a score inside each date, query or assay, and test the mean over them.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The labels.
    y_score : array-like of shape (n,)
        The scores. A higher score should mean a higher label.
    groups : array-like of shape (n,)
        Each row's group. The ids may be of any type, and in any order.
    metric : str or Metric, default="iauc"
        A name or a spec, such as ``"auc(max_fpr=0.1)"``.
    lags : int or "auto", default="auto"
        The lags of Newey and West's standard error, for labels that overlap in time. "auto" is
        Andrews' choice where the ids are dates, and 0 otherwise.
    min_size : int, default=2
        Groups with fewer rows are skipped, like those in which the metric is undefined.
    average : {"equal", "size"}, default="equal"
        "size" weights the groups by their rows, or by their total `sample_weight`.
    confidence : float, default=0.95
        The level of the interval.
    sample_weight, nan_policy
        As in `iauc`.
    **options
        The metric's own options.

    Returns
    -------
    GroupResult

    Examples
    --------
    >>> result = by_group([1, 2, 1, 2, 5], [1, 2, 2, 1, 5], list("aabbc"), "concordance")
    >>> result.mean, result.table.value.tolist(), result.skipped.group.tolist()
    (0.5, [1.0, 0.0], ['c'])
    """
    check_confidence(confidence)
    check_lags(lags)
    found, rows = get_metric(metric).with_options(**options), (sample_weight, nan_policy)
    (measured,) = measure_each(
        found, y_true, {"y_score": y_score}, *rows, within=groups, names={"within": "groups"}
    )
    values = per_group(measured, min_size, average)
    measured.warn_of_labels()
    return summarise(values, lags, confidence)


def per_group(measured: Measurement, min_size: int = 2, average: Average = "equal") -> PerGroup:
    """A score's values by group."""
    check_count(option("min_size"), min_size, 1)
    check_choice(option("average"), average, ("equal", "size"))
    if (grouping := measured.target.groups) is None:
        raise InputError("groups is None. Give one id a row, such as its date.")
    rows = grouping.sizes()
    wanted, values = np.flatnonzero(rows >= min_size), np.full(len(rows), np.nan)
    values[wanted], undefined = measured.by_group(grouping, wanted)
    reasons = dict.fromkeys(np.flatnonzero(rows < min_size).tolist(), f"fewer than {min_size} rows")
    reasons |= {int(wanted[place]): reason for place, reason in undefined.items()}
    values[list(reasons)] = np.nan
    sizes = group_weights(measured.target, grouping.codes, len(rows)) if average == "size" else None
    return PerGroup(measured, grouping, values, rows, sizes, reasons)


def mean_value(metric: Metric, target: Target, scores: Array) -> float:
    """A metric on some held-out rows or, if they have groups, its plain mean over those."""
    if (weightless := target.weightless()) is not None:
        if weightless.all():
            raise InputError("Every one of these rows has weight zero.")
        target, scores = target.take(~weightless), scores[~weightless]
    measured = measure(metric, target, scores)
    measured.warn_of_labels()
    if target.groups is None:
        return measured.value()
    values, labels, codes = per_group(measured).values, measured.target.labels, target.groups.codes
    # Groups of one label are skipped for every score alike. Others are this score's doing, and
    # leaving them out would reward it for answering only on its good days.
    one_label = np.zeros(len(values), labels.dtype)
    one_label[codes] = labels
    lacking = np.isnan(values) & (np.bincount(codes, labels != one_label[codes], len(values)) > 0)
    if lacking.any():
        values[lacking] = math.nan if metric.chance is None else metric.chance
        Note(
            "groups-without-value",
            "In a fold, {count} groups of {@within} had no value for these scores, {outcome}.",
            count=int(lacking.sum()),
            outcome="so their mean has none" if metric.chance is None else "and count as chance",
        ).warn()
    counted = values[lacking | ~np.isnan(values)]
    if not len(counted):
        warn_undefined(f"The mean {metric.name}", "every group was skipped")
    return float(counted.mean()) if len(counted) else math.nan


def summarise(groups: PerGroup, lags: Lags, confidence: float) -> GroupResult:
    import pandas as pd

    metric, ids = groups.measured.metric, groups.grouping.ids
    used, left = np.flatnonzero(~np.isnan(groups.values)), sorted(groups.reasons)
    values = groups.values[used]
    if not len(used):
        reason = f"every group was skipped, the first because of this: {groups.reasons[0]}"
        warn_undefined(f"The mean {metric.name}", reason)
    sizes = None if groups.sizes is None else groups.sizes[used]
    series = series_mean(values, sizes, lags, groups.grouping.are_dates)
    if series.se == 0:
        warn_of_no_spread(f"the mean {metric.name}")
    low, high, t, p_value = series.infer(confidence, metric.bounds, metric.chance)
    share = math.nan
    if metric.chance is not None and len(used):
        margin = (values - metric.chance) * (1 if metric.higher_is_better else -1)
        share = float((margin > 1e-12).mean())
    reasons = [groups.reasons[group] for group in left]
    return GroupResult(
        metric=metric.name,
        table=pd.DataFrame({"group": ids[used], "n": groups.rows[used], "value": values}),
        skipped=pd.DataFrame({"group": ids[left], "n": groups.rows[left], "reason": reasons}),
        mean=series.mean,
        se=series.se,
        low=low,
        high=high,
        t=t,
        p_value=p_value,
        chance=metric.chance,
        share_above_chance=share,
        lags=series.lags,
        n=int(groups.rows[used].sum()),
        confidence=confidence,
    )
