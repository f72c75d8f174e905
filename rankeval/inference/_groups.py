"""A metric inside each date, query or assay, and its mean over them."""

import math
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from rankeval._utils import Ids
from rankeval.exceptions import InputError
from rankeval.inference._design import Average, Design, Lags
from rankeval.inference._grouped import Grouped
from rankeval.inference._intervals import decimals, describe
from rankeval.inference._leaderboard import measured_for
from rankeval.inference._per_group import group_intervals
from rankeval.metrics import MetricSpec, NanPolicy, get_metric

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class GroupResult:
    """A metric inside each group, and its mean over them.

    Attributes
    ----------
    metric : str
        The metric's name or spec.
    table : DataFrame
        The columns ``group``, ``n`` and ``value``, in the order of the ids. With
        ``intervals=True``, ``low`` and ``high`` follow.
    skipped : DataFrame
        The groups that have no value: ``group``, ``n`` and ``reason``.
    mean, se : float
        The mean over `table`, and its standard error.
    low, high, confidence : float
        The mean's interval and its level.
    chance, t, p_value : float
        What a useless score gets, and the two-sided test of the mean against it.
    share_above_chance : float
        The share of the groups in which the score is better than chance.
    lags : int
        How many neighbouring groups the standard error allows to be dependent. For the cosine
        estimator, that is the overlap that the values show.
    n : int
        The rows in the groups that have a value.
    method : {"newey-west", "cosine", "clustered", "corrected-t"}
        Where the standard error comes from. With no lags, Newey and West's is the usual s / √T.
    test : {"t", "sign-flip", "permutation", "none"}
        Where the p-value comes from. Signs are flipped where the values take few distinct sizes.
        A top-of-list metric must also stand out among all orders of the scores in each group.
    n_clusters : int or None
        The clusters or folds that hold the groups, if those were given.
    df : float
        The degrees of freedom of the interval's t.
    notes : tuple of str
        What to know before relying on the numbers. Those that matter most were also warnings.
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
    method: str = "newey-west"
    test: str = "t"
    n_clusters: int | None = None
    df: float = math.nan
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        digits = decimals(self.low, self.high, self.mean)
        units = "folds" if self.method == "corrected-t" else "clusters"
        design = f"{self.lags} lags" if self.n_clusters is None else f"{self.n_clusters:,} {units}"
        text = (
            f"mean {self.metric} {self.mean:.{digits}f} over {len(self.table):,} groups "
            f"({describe(self.low, self.high, self.confidence)}; "
            f"se {self.se:.2g}, {design})"
        )
        if self.chance is not None:
            text += f"; t {self.t:.2f} against chance; {self.share_above_chance:.0%} above it"
        return text + (f"; {len(self.skipped):,} skipped" if len(self.skipped) else "")


def by_group(
    y_true: ArrayLike,
    y_score: ArrayLike,
    groups: Ids,
    metric: MetricSpec = "iauc",
    lags: Lags = "auto",
    min_size: int = 2,
    average: Average = "equal",
    *,
    cluster: Ids | None = None,
    fold: Ids | None = None,
    intervals: bool = False,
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
        For labels that overlap in time. "auto" uses the cosine estimator where the ids are dates,
        and takes other groups as independent. A number gives Newey and West's standard error.
    min_size : int, default=2
        Groups with fewer rows are skipped, like those in which the metric is undefined.
    average : {"equal", "size", "cluster"}, default="equal"
        "size" weights the groups by their rows, or by their total `sample_weight`. "cluster" first
        averages the groups of each cluster, so that each cluster counts once.
    cluster : array-like of shape (n,), optional
        An id that is shared by groups that are not independent, such as one protein's assays.
    fold : array-like of shape (n,), optional
        Each row's fold in a cross-validation, as in `estimate`. A fold must hold whole groups.
    intervals : bool, default=False
        Whether to give each group's own value an interval. That takes up to 100 times as long.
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
    import pandas as pd

    if groups is None:
        raise InputError("groups is None. Give one id a row, such as its date.")
    design = Design(
        confidence, lags=lags, min_size=min_size, average=average, folds=fold is not None
    )
    chosen = get_metric(metric).with_options(**options)
    rows = (y_true, {"y_score": y_score}, sample_weight, nan_policy)
    (measured,) = measured_for(
        design, chosen, *rows, within=groups, cluster=cluster, fold=fold, within_name="groups"
    )
    sampling = Grouped({"": measured}, design, is_comparison=False)
    found, (own,), ids = sampling.finding(0), sampling.own, sampling.groups.ids
    used, left = np.flatnonzero(sampling.has_value[0]), sorted(own.reasons)
    table = pd.DataFrame({"group": ids[used], "n": sampling.rows[used], "value": own.values[used]})
    if intervals:
        table["low"], table["high"] = group_intervals(measured, own, confidence)[:, used]
    reasons = [own.reasons[group] for group in left]
    skipped = pd.DataFrame({"group": ids[left], "n": sampling.rows[left], "reason": reasons})
    rest = {field.name: getattr(found, field.name) for field in fields(GroupResult)[4:-1]}
    return GroupResult(chosen.name, table, skipped, found.value, **rest, notes=sampling.warn())
