"""One score's value, with its interval and a test against chance."""

from dataclasses import dataclass
from typing import Any

from rankeval._utils import check_confidence
from rankeval.exceptions import warn
from rankeval.inference._intervals import describe
from rankeval.inference._problem import Problem, pose
from rankeval.inference._spread import Method, Spread, spreads


@dataclass(frozen=True, repr=False)
class Estimate:
    """A metric's value on `n` rows. `p_value` is two-sided, against `chance`.

    `method` is "jackknife", "delong" or "bootstrap". Where the standard error is 0, the data
    cannot show their own noise, and the interval and the p-value are NaN.
    """

    metric: str
    value: float
    se: float
    low: float
    high: float
    n: int
    confidence: float
    method: str
    chance: float | None
    p_value: float
    n_clusters: int | None

    def __repr__(self) -> str:
        clusters = "" if self.n_clusters is None else f" in {self.n_clusters:,} clusters"
        return (
            f"{self.metric} {self.value:.4f} ({describe(self.low, self.high, self.confidence)}; "
            f"se {self.se:.2g}; {self.n:,} rows{clusters})"
        )


def estimate(
    y_true: Any,
    y_score: Any,
    metric: str = "iauc",
    confidence: float = 0.95,
    cluster: Any = None,
    *,
    method: Method = "auto",
    n_resamples: int = 1000,
    seed: int = 0,
    **options: Any,
) -> Estimate:
    """A metric with its standard error, an interval that stays in range, and a test of chance.

    Rank metrics get an analytic standard error in O(n log n). Other metrics, or
    `method="bootstrap"`, get a seeded percentile bootstrap. `cluster` gives an id to rows that
    are not independent. Other options, such as `sample_weight`, go to the metric.

    >>> estimate([1, 2, 3, 4, 5, 6, 7, 8], [3, 1, 2, 6, 4, 8, 5, 7], "concordance")
    concordance 0.7857 (95% interval 0.6707 to 0.8684; se 0.051; 8 rows)
    """
    check_confidence(confidence)
    problem = pose(y_true, {"y_score": y_score}, metric, options, ("cluster", cluster))
    return estimate_from(problem, spreads(problem, method, n_resamples, seed)[0], confidence)


def estimate_from(problem: Problem, spread: Spread, confidence: float) -> Estimate:
    metric = problem.metric
    se, low, high, p_value = spread.infer(confidence, metric.bounds, metric.chance, curved=True)
    if se == 0:
        warn_of_no_spread(metric.name)
    return Estimate(
        metric=metric.name,
        value=spread.value,
        se=se,
        low=low,
        high=high,
        n=len(problem.labels),
        confidence=confidence,
        method=spread.method,
        chance=metric.chance,
        p_value=p_value,
        n_clusters=spread.clusters,
    )


def warn_of_no_spread(subject: str) -> None:
    warn(
        f"The standard error of {subject} is zero on these data, as happens with a perfect or "
        "constant score or very few rows. That is not certainty, so no interval is given."
    )
