"""Paired comparisons of scores on the same rows, pooled or group by group."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import numpy as np
from numpy.typing import ArrayLike

from rankeval._utils import Ids, check_confidence
from rankeval.exceptions import InputError
from rankeval.inference._groups import Average, PerGroup, per_group
from rankeval.inference._intervals import ZERO, describe, holm, warn_of_no_spread
from rankeval.inference._series import Lags, check_lags, series_mean
from rankeval.inference._spread import Method, Spread, check_bootstrap, spread_of, warn_of_target
from rankeval.metrics import (
    Measurement,
    Metric,
    MetricSpec,
    NanPolicy,
    get_metric,
    measure_each,
    name_scores,
    rank,
    warn_undefined,
)

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Comparison:
    """A paired comparison of two scores on the same rows.

    Attributes
    ----------
    metric : str
        The metric's name or spec.
    value_a, value_b : float
        Each score's value. Within groups, its mean over those in which both have a value.
    difference, se : float
        The first value less the second, and its standard error.
    low, high, confidence : float
        The difference's interval and its level.
    p_value : float
        The two-sided test that there is no difference.
    method : {"jackknife", "delong", "bootstrap", "newey-west"}
        Where the standard error comes from.
    n : int
        The rows that were used.
    n_groups, lags : int or None
        Within groups, how many were used, and the lags of the standard error.
    """

    metric: str
    value_a: float
    value_b: float
    difference: float
    se: float
    low: float
    high: float
    p_value: float
    n: int
    confidence: float
    method: str
    n_groups: int | None = None
    lags: int | None = None

    def __repr__(self) -> str:
        groups = "" if self.n_groups is None else f" in {self.n_groups:,} groups"
        return (
            f"{self.metric} {self.value_a:.4f} − {self.value_b:.4f} = {self.difference:+.4f} "
            f"({describe(self.low, self.high, self.confidence)}; p = {self.p_value:.2g}; "
            f"{self.n:,} rows{groups})"
        )


@dataclass(frozen=True)
class Design:
    """How scores of the same rows get their uncertainty."""

    confidence: float
    method: Method
    n_resamples: int
    seed: int
    lags: Lags
    min_size: int
    average: Average

    def check(self, cluster: object, within: object) -> None:
        """Refuse settings that would be silently ignored."""
        check_confidence(self.confidence)
        check_bootstrap(self.n_resamples, self.seed)
        check_lags(self.lags)
        if within is None:
            if self.lags != "auto":
                raise InputError.of("{@lags} applies to per-group values, so it needs {@within}.")
            if (self.min_size, self.average) != (2, "equal"):
                raise InputError.of(
                    "{@min_size} and {@average} apply to groups, so they need {@within}."
                )
        elif cluster is not None:
            raise InputError.of(
                "Give {@within} or {@cluster}, not both. With {@within}, each group already counts "
                "as one observation, and {@lags} allows for dependence between neighbouring groups."
            )
        elif self.method not in ("auto", "analytic"):
            raise InputError(
                f"method={self.method!r} does not apply to a comparison within groups."
            )

    def noise_of(self, measured: Measurement) -> Spread | PerGroup:
        """All that the tests need of one score."""
        if measured.target.groups is None:
            return spread_of(measured, self.method, self.n_resamples, self.seed)
        return per_group(measured, self.min_size, self.average)

    def paired(self, a: Spread | PerGroup, b: Spread | PerGroup) -> Comparison:
        if isinstance(a, PerGroup):
            return _within_groups(a, cast(PerGroup, b), self.lags, self.confidence)
        return _pooled(a, cast(Spread, b), self.confidence)


def compare(
    y_true: ArrayLike,
    score_a: ArrayLike,
    score_b: ArrayLike,
    metric: MetricSpec = "iauc",
    cluster: Ids | None = None,
    within: Ids | None = None,
    lags: Lags = "auto",
    *,
    confidence: float = 0.95,
    method: Method = "auto",
    n_resamples: int = 1000,
    seed: int = 0,
    min_size: int = 2,
    average: Average = "equal",
    sample_weight: ArrayLike | None = None,
    nan_policy: NanPolicy = "raise",
    **options: object,
) -> Comparison:
    """Does one score beat another? A paired test, and an interval for the difference.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The labels.
    score_a, score_b : array-like of shape (n,)
        Two scores of the same rows.
    metric : str or Metric, default="iauc"
        A name or a spec, such as ``"auc(max_fpr=0.1)"``.
    cluster : array-like of shape (n,), optional
        An id that is shared by rows that are not independent, such as one patient's.
    within : array-like of shape (n,), optional
        Compare the scores inside each of these groups, and test the mean of the differences.
    lags, min_size, average
        With `within`, as in `by_group`.
    confidence : float, default=0.95
        The level of the interval.
    method, n_resamples, seed
        Without `within`, as in `estimate`.
    sample_weight, nan_policy
        As in `iauc`.
    **options
        The metric's own options.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> y = np.arange(100)
    >>> compare(y, y + 30 * np.sin(y), y + 90 * np.cos(y)).p_value < 0.05
    True
    """
    columns = {"score_a": score_a, "score_b": score_b}
    design = Design(confidence, method, n_resamples, seed, lags, min_size, average)
    design.check(cluster, within)
    found, rows = get_metric(metric).with_options(**options), (sample_weight, nan_policy)
    measured = measure_each(found, y_true, columns, *rows, within=within, cluster=cluster)
    warn_of_target(measured[0])
    return design.paired(*map(design.noise_of, measured))


def compare_all(
    y_true: ArrayLike,
    scores: "Mapping[str, ArrayLike] | pd.DataFrame",
    metric: MetricSpec = "iauc",
    cluster: Ids | None = None,
    within: Ids | None = None,
    lags: Lags = "auto",
    *,
    confidence: float = 0.95,
    method: Method = "auto",
    n_resamples: int = 1000,
    seed: int = 0,
    min_size: int = 2,
    average: Average = "equal",
    sample_weight: ArrayLike | None = None,
    nan_policy: NanPolicy = "raise",
    **options: object,
) -> "pd.DataFrame":
    """`compare` for every pair of scores, all on the same rows.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The labels.
    scores : dict or data frame
        Two or more scores, by name.
    metric : str or Metric, default="iauc"
        A name or a spec, such as ``"auc(max_fpr=0.1)"``.
    cluster : array-like of shape (n,), optional
        An id that is shared by rows that are not independent, such as one patient's.
    within : array-like of shape (n,), optional
        Compare the scores inside each of these groups, and test the mean of the differences.
    lags, min_size, average
        With `within`, as in `by_group`.
    confidence : float, default=0.95
        The level of the interval.
    method, n_resamples, seed
        Without `within`, as in `estimate`.
    sample_weight, nan_policy
        As in `iauc`.
    **options
        The metric's own options.

    Returns
    -------
    DataFrame
        A row a pair: ``a``, ``b``, ``value_a``, ``value_b``, ``difference``, ``se``, ``low``,
        ``high``, ``p_value``, ``p_holm`` and ``n``. ``p_holm`` has Holm's correction for the
        number of pairs; the intervals do not.

    Examples
    --------
    >>> y = np.arange(100)
    >>> scores = {name: y + noise * np.sin(y) for name, noise in zip("abc", (10, 30, 90))}
    >>> compare_all(y, scores)[["a", "b", "difference"]].round(2)
       a  b  difference
    0  a  b        0.09
    1  a  c        0.30
    2  b  c        0.21
    """
    named = name_scores(scores)
    if len(named) < 2:
        raise InputError(f"scores needs two or more scores; got {list(named)}.")
    columns = {f"scores[{name!r}]": values for name, values in named.items()}
    design = Design(confidence, method, n_resamples, seed, lags, min_size, average)
    design.check(cluster, within)
    found, rows = get_metric(metric).with_options(**options), (sample_weight, nan_policy)
    measured = measure_each(found, y_true, columns, *rows, within=within, cluster=cluster)
    warn_of_target(measured[0])
    noise = dict(zip(named, map(design.noise_of, measured), strict=True))
    return all_pairs(list(named), lambda a, b: design.paired(noise[a], noise[b]))


def all_pairs(names: Sequence[str], paired: Callable[[str, str], Comparison]) -> "pd.DataFrame":
    import pandas as pd

    fields = ["value_a", "value_b", "difference", "se", "low", "high", "p_value", "n"]
    records = [{**vars(paired(a, b)), "a": a, "b": b} for a, b in itertools.combinations(names, 2)]
    table = pd.DataFrame(records, columns=["a", "b", *fields])
    table.insert(len(table.columns) - 1, "p_holm", holm(table["p_value"]))
    return table


def _pooled(a: Spread, b: Spread, confidence: float) -> Comparison:
    gap, metric = a - b, a.measured.metric
    se, low, high, p_value = gap.infer(confidence, _widest(metric), 0.0, curved=False)
    if se == 0:
        low, high, p_value = _without_noise(a.measured, b.measured, gap.value)
    values = (a.value, b.value, gap.value, se, low, high, p_value)
    return Comparison(metric.name, *values, len(a.measured.target), confidence, gap.method)


def _within_groups(a: PerGroup, b: PerGroup, lags: Lags, confidence: float) -> Comparison:
    gaps, metric = a.values - b.values, a.measured.metric
    used = ~np.isnan(gaps)
    sizes = None if a.sizes is None else a.sizes[used]
    scale = np.abs(a.values[used]).max(initial=0)
    series = series_mean(gaps[used], sizes, lags, a.grouping.are_dates, scale)
    low, high, _, p_value = series.infer(confidence, _widest(metric), 0.0)
    if series.se == 0:
        low, high, p_value = _without_noise(a.measured, b.measured, series.mean)
    value_a = value_b = math.nan
    if series.count:
        value_a, value_b = (float(np.average(own.values[used], weights=sizes)) for own in (a, b))
    else:
        warn_undefined("The difference", "no group has a value for both scores")
    values = (value_a, value_b, series.mean, series.se, low, high, p_value)
    design = (int(a.rows[used].sum()), confidence, "newey-west", series.count, series.lags)
    return Comparison(metric.name, *values, *design)


def _widest(metric: Metric) -> tuple[float, float]:
    low, high = metric.bounds
    return low - high, high - low


def _without_noise(a: Measurement, b: Measurement, difference: float) -> tuple[float, float, float]:
    """The interval and p-value at a standard error of 0: certain only if the scores are one."""
    first, second = (rank(m.scores).levels() if m.ignores_scale else m.scores for m in (a, b))
    if np.array_equal(first, second):
        return 0.0, 0.0, 1.0
    warn_of_no_spread(f"the difference in {a.metric.name}")
    return math.nan, math.nan, 1.0 if abs(difference) < ZERO else math.nan
