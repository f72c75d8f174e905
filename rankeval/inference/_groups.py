"""A metric inside each date, query or assay, and its mean over them."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from rankeval._utils import Array, Floats, check_choice, check_confidence, check_count
from rankeval.exceptions import InputError
from rankeval.inference._estimate import warn_of_no_spread
from rankeval.inference._intervals import describe
from rankeval.inference._problem import Grouping, Problem, pose
from rankeval.inference._series import Lags, check_lags, series_mean
from rankeval.metrics import ranked_within, sum_by, warn_undefined

if TYPE_CHECKING:
    import pandas as pd

Average = Literal["equal", "size"]


@dataclass(frozen=True, eq=False, repr=False)
class GroupResult:
    """A metric by group.

    `table` has the columns group, n and value, in the order of the ids. `skipped` has group, n
    and reason. `t` and `p_value` test `mean` against `chance`, with a Newey–West standard error
    of `lags` lags. `n` counts the rows in the groups that have a value.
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

    grouping: Grouping
    values: Floats
    rows: Array
    sizes: Floats | None  # the weights of the groups in their mean; None for equal
    reasons: dict[int, str]


def by_group(
    y_true: Any,
    y_score: Any,
    groups: Any,
    metric: str = "iauc",
    lags: Lags = "auto",
    min_size: int = 2,
    average: Average = "equal",
    *,
    confidence: float = 0.95,
    **options: Any,
) -> GroupResult:
    """Measure a score inside each group, from unsorted ids of any type.

    Groups with fewer than `min_size` rows, or with no defined value, are listed in `skipped`.
    `average="size"` weights groups by their rows, or by their total `sample_weight`.
    `lags="auto"` is Andrews' choice where the ids are dates, and 0 otherwise.

    >>> result = by_group([1, 2, 1, 2, 5], [1, 2, 2, 1, 5], list("aabbc"), "concordance")
    >>> result.mean, result.table.value.tolist(), result.skipped.group.tolist()
    (0.5, [1.0, 0.0], ['c'])
    """
    check_confidence(confidence)
    check_lags(lags)
    problem = pose(y_true, {"y_score": y_score}, metric, options, ("groups", groups))
    return summarise(problem, per_group(problem, min_size, average)[0], lags, confidence)


def per_group(problem: Problem, min_size: int, average: Average) -> list[PerGroup]:
    """Every score's values by group."""
    check_count("min_size", min_size, 1)
    check_choice("average", average, ("equal", "size"))
    grouping, statistic = problem.grouping, problem.statistic
    if grouping is None:
        raise InputError("groups is None. Give one id a row, such as its date.")
    rows = np.bincount(grouping.codes, minlength=len(grouping.ids))
    sizes = None
    if average == "size":
        sizes = sum_by(grouping.codes, problem.row_weights(), len(rows))
    present = np.flatnonzero(rows)
    codes = (
        grouping.codes if len(present) == len(rows) else (np.cumsum(rows > 0) - 1)[grouping.codes]
    )
    codes = codes.astype(np.uint32)
    found, warned = [], False
    for index, score in enumerate(problem.scores):
        values = np.full(len(rows), np.nan)
        reasons = dict.fromkeys(
            np.flatnonzero(rows < min_size).tolist(), f"fewer than {min_size} rows"
        )
        if statistic is None:
            members = np.split(np.argsort(grouping.codes, kind="stable"), np.cumsum(rows)[:-1])
            for group in np.flatnonzero(rows >= min_size).tolist():
                values[group] = problem.call(index, members[group])
                if not math.isfinite(values[group]):
                    reasons[group] = f"{problem.metric.name} is undefined"
        else:
            sample = ranked_within(problem.labels, score, problem.weights, codes, rows[present])
            values[present] = statistic.values(sample)
            warned = warned or statistic.warn_of_ties(problem.metric.name, sample)
            for place in np.flatnonzero(np.isnan(values[present])).tolist():
                reasons.setdefault(int(present[place]), statistic.why_undefined(sample, place))
        values[list(reasons)] = np.nan
        found.append(PerGroup(grouping, values, rows, sizes, reasons))
    return found


def summarise(problem: Problem, groups: PerGroup, lags: Lags, confidence: float) -> GroupResult:
    import pandas as pd

    metric, ids = problem.metric, groups.grouping.ids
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
