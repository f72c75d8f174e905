"""Paired comparisons of scores on the same rows, pooled or group by group."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rankeval._utils import check_confidence
from rankeval.exceptions import InputError
from rankeval.inference._estimate import warn_of_no_spread
from rankeval.inference._groups import Average, PerGroup, per_group
from rankeval.inference._intervals import ZERO, describe, holm
from rankeval.inference._problem import Problem, name_scores, pose
from rankeval.inference._series import Lags, check_lags, series_mean
from rankeval.inference._spread import Method, Spread, spreads
from rankeval.metrics import rank, warn_undefined

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Comparison:
    """The first score's value less the second's, on the same `n` rows. `p_value` is two-sided.

    Within groups, the values are means over the `n_groups` groups in which both are defined.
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


Pairing = Callable[[int, int], Comparison]


def compare(
    y_true: Any,
    score_a: Any,
    score_b: Any,
    metric: str = "iauc",
    cluster: Any = None,
    within: Any = None,
    lags: Lags = "auto",
    **options: Any,
) -> Comparison:
    """Does one score beat another? A paired test, and an interval for the difference.

    With `within`, the scores are compared on their differences group by group, as in `by_group`,
    whose `min_size` and `average` apply. Otherwise `cluster`, `method`, `n_resamples` and `seed`
    are as in `estimate`. `confidence` sets the interval, and other options go to the metric.

    >>> compare([1, 2, 3, 4, 5, 6], [3, 1, 2, 6, 4, 5], [3, 1, 2, 6, 4, 5]).p_value
    1.0
    """
    scores = {"score_a": score_a, "score_b": score_b}
    return _pairing(y_true, scores, metric, cluster, within, lags, **options)(0, 1)


def compare_all(
    y_true: Any,
    scores: Any,
    metric: str = "iauc",
    cluster: Any = None,
    within: Any = None,
    lags: Lags = "auto",
    **options: Any,
) -> "pd.DataFrame":
    """`compare` for every pair from a dict or data frame of scores, all on the same rows.

    A row a pair: a, b, value_a, value_b, difference, se, low, high, p_value, p_holm and n.
    `p_holm` is corrected for the number of pairs; the intervals are not.
    """
    named = name_scores(scores)
    columns = {f"scores[{name!r}]": values for name, values in named.items()}
    return all_pairs(
        list(named), _pairing(y_true, columns, metric, cluster, within, lags, **options)
    )


def all_pairs(names: Sequence[str], pairing: Pairing) -> "pd.DataFrame":
    import pandas as pd

    fields = ["value_a", "value_b", "difference", "se", "low", "high", "p_value", "n"]
    records = [
        {**vars(pairing(a, b)), "a": names[a], "b": names[b]}
        for a, b in itertools.combinations(range(len(names)), 2)
    ]
    table = pd.DataFrame(records, columns=["a", "b", *fields])
    table.insert(len(table.columns) - 1, "p_holm", holm(table["p_value"]))
    return table


def check_design(cluster: Any, within: Any, lags: Lags) -> None:
    """Refuse settings that would be silently ignored."""
    check_lags(lags)
    if within is not None and cluster is not None:
        raise InputError(
            "Give within or cluster, not both. With within, each group already counts as one "
            "observation, and lags allows for dependence between neighbouring groups."
        )
    if within is None and lags != "auto":
        raise InputError("lags applies to per-group values, so it needs within.")


def _pairing(
    y_true: Any,
    scores: Mapping[str, Any],
    metric: str,
    cluster: Any,
    within: Any,
    lags: Lags,
    *,
    confidence: float = 0.95,
    method: Method = "auto",
    n_resamples: int = 1000,
    seed: int = 0,
    min_size: int = 2,
    average: Average = "equal",
    **options: Any,
) -> Pairing:
    check_confidence(confidence)
    check_design(cluster, within, lags)
    if within is None and (min_size, average) != (2, "equal"):
        raise InputError("min_size and average apply to groups, so they need within.")
    if within is None:
        problem = pose(y_true, scores, metric, options, ("cluster", cluster))
        return pooled_pairing(problem, spreads(problem, method, n_resamples, seed), confidence)
    if method not in ("auto", "analytic"):
        raise InputError(f"method={method!r} does not apply to a comparison within groups.")
    problem = pose(y_true, scores, metric, options, ("within", within))
    return grouped_pairing(problem, per_group(problem, min_size, average), lags, confidence)


def pooled_pairing(problem: Problem, found: Sequence[Spread], confidence: float) -> Pairing:
    def pair(a: int, b: int) -> Comparison:
        gap = found[a] - found[b]
        se, *tested = gap.infer(confidence, _widest(problem), 0.0, curved=False)
        if se == 0:
            tested = _without_noise(problem, a, b, gap.value)
        low, high, p_value = tested
        values = (found[a].value, found[b].value, gap.value, se, low, high, p_value)
        return Comparison(problem.metric.name, *values, len(problem.labels), confidence, gap.method)

    return pair


def grouped_pairing(
    problem: Problem, found: Sequence[PerGroup], lags: Lags, confidence: float
) -> Pairing:
    def pair(a: int, b: int) -> Comparison:
        first, second = found[a], found[b]
        gaps = first.values - second.values
        used = ~np.isnan(gaps)
        sizes = None if first.sizes is None else first.sizes[used]
        scale = np.abs(first.values[used]).max(initial=0)
        series = series_mean(gaps[used], sizes, lags, first.grouping.are_dates, scale)
        low, high, _, p_value = series.infer(confidence, _widest(problem), 0.0)
        if series.se == 0:
            low, high, p_value = _without_noise(problem, a, b, series.mean)
        value_a = value_b = math.nan
        if series.count:
            value_a, value_b = (
                float(np.average(g.values[used], weights=sizes)) for g in (first, second)
            )
        else:
            warn_undefined("The difference", "no group has a value for both scores")
        values = (value_a, value_b, series.mean, series.se, low, high, p_value)
        design = (int(first.rows[used].sum()), confidence, "newey-west", series.count, series.lags)
        return Comparison(problem.metric.name, *values, *design)

    return pair


def _widest(problem: Problem) -> tuple[float, float]:
    low, high = problem.metric.bounds
    return low - high, high - low


def _without_noise(problem: Problem, a: int, b: int, difference: float) -> list[float]:
    """The interval and p-value at a standard error of 0: certain only if the scores are one."""
    first, second = problem.scores[a], problem.scores[b]
    if problem.statistic is not None:
        first, second = rank(first).levels(), rank(second).levels()
    if np.array_equal(first, second):
        return [0.0, 0.0, 1.0]
    warn_of_no_spread(f"the difference in {problem.metric.name}")
    return [math.nan, math.nan, 1.0 if abs(difference) < ZERO else math.nan]
