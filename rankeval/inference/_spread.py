"""A value with its sampling noise, found analytically or by the bootstrap."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rankeval._utils import Array, Floats, check_choice, check_count
from rankeval.exceptions import InputError, warn
from rankeval.inference._influence import influence
from rankeval.inference._intervals import (
    NO_INTERVAL,
    ZERO,
    critical,
    logit,
    logit_interval,
    plain_interval,
    two_sided,
    warn_if_dominated,
)
from rankeval.inference._problem import Problem
from rankeval.metrics import Sample, Statistic, ranked, sum_by, warn_undefined

Method = Literal["auto", "analytic", "bootstrap"]


@dataclass(frozen=True)
class Spread:
    """`noise` is each independent unit's influence, or the value in each bootstrap sample."""

    value: float
    noise: Floats
    method: str
    clusters: int | None
    scale: float = 1.0  # the size of the values, to which their rounding is relative

    def __sub__(self, other: "Spread") -> "Spread":
        gap, scale = self.value - other.value, max(self.scale, other.scale)
        return replace(self, value=gap, noise=self.noise - other.noise, scale=scale)

    @property
    def df(self) -> float:
        return math.inf if self.clusters is None else self.clusters - 1

    @property
    def _inflation(self) -> float:
        return 1.0 if self.clusters is None else math.sqrt(self.clusters / (self.clusters - 1))

    def _replicates(self) -> Floats:
        defined: Floats = self.noise[np.isfinite(self.noise)]
        return defined

    def se(self) -> float:
        if not math.isfinite(self.value):
            return math.nan
        if self.method != "bootstrap":
            se = math.sqrt(np.einsum("i,i", self.noise, self.noise))
            return 0.0 if se < ZERO else se * self._inflation
        values = self._replicates()
        if len(values) < 2:
            return math.nan
        se = float(values.std(ddof=1))
        return 0.0 if se <= ZERO * self.scale else se * self._inflation

    def infer(
        self, confidence: float, bounds: tuple[float, float], null: float | None, *, curved: bool
    ) -> tuple[float, float, float, float]:
        """The standard error, the interval, and the p-value against `null` that agrees with it.

        `curved` asks for the logit scale, which suits a value and not a difference.
        """
        se = self.se()
        if not se > 0:
            return se, *NO_INTERVAL, math.nan
        if self.method == "bootstrap":
            return se, *self._percentiles(confidence), self._bootstrap_p(null)
        margin, null = critical(confidence, self.df) * se, math.nan if null is None else null
        if not (curved and bounds[0] < self.value < bounds[1]):
            interval = plain_interval(self.value, margin, bounds)
            return se, *interval, two_sided((self.value - null) / se, self.df)
        centre, slope = logit(self.value, bounds)
        p_value = two_sided((centre - logit(null, bounds)[0]) / (se * slope), self.df)
        return se, *logit_interval(self.value, margin, bounds), p_value

    def _percentiles(self, confidence: float) -> tuple[float, float]:
        tail = percentile_tail(confidence, self.clusters)
        low, high = np.quantile(self._replicates(), [tail, 1 - tail])
        return float(low), float(high)

    def _bootstrap_p(self, null: float | None) -> float:
        if null is None:
            return math.nan
        values = self._replicates()
        beyond = min(np.count_nonzero(values <= null), np.count_nonzero(values >= null))
        share = min(1.0, 2 * (int(beyond) + 1) / (len(values) + 1))
        return two_sided(critical(1 - share) / self._inflation, self.df)


def percentile_tail(confidence: float, clusters: int | None) -> float:
    """The share to cut from each end. With few clusters it shrinks, as t widens an interval."""
    if clusters is None:
        return (1 - confidence) / 2
    return two_sided(math.sqrt(clusters / (clusters - 1)) * critical(confidence, clusters - 1)) / 2


def clusters_of(problem: Problem) -> tuple[Array | None, int | None]:
    """Each row's cluster, numbered from 0 with no gaps, and how many there are."""
    if problem.grouping is None:
        return None, None
    used = np.bincount(problem.grouping.codes) > 0
    if used.sum() < 2:
        raise InputError("cluster has one value only. An interval needs at least two clusters.")
    return (np.cumsum(used) - 1)[problem.grouping.codes], int(used.sum())


def resamples(problem: Problem, n_resamples: int, seed: int) -> Iterator[Array]:
    """How often each row is drawn in each bootstrap sample. Clusters are drawn whole."""
    check_count("n_resamples", n_resamples, 2)
    check_count("seed", seed, 0)
    codes, clusters = clusters_of(problem)
    units = clusters or len(problem.labels)
    random = np.random.default_rng(seed)
    for _ in range(n_resamples):
        counts = np.bincount(random.integers(units, size=units), minlength=units)
        yield counts if codes is None else counts[codes]


def spreads(problem: Problem, method: Method, n_resamples: int, seed: int) -> list[Spread]:
    """One spread for each score. Their noise is aligned, so a difference is paired."""
    check_choice("method", method, ("auto", "analytic", "bootstrap"))
    name, statistic = problem.metric.name, problem.statistic
    if statistic is None and method == "analytic":
        raise InputError(
            f"{name} has no analytic standard error with these options. Use method='bootstrap'."
        )
    codes, _ = clusters_of(problem)
    if codes is not None:
        warn_if_dominated(sum_by(codes, problem.row_weights()), "clusters")
    found, warned = [], False
    for index, score in enumerate(problem.scores):
        if statistic is None:
            value = problem.call(index, slice(None))
            if value != value:
                warn_undefined(name, "its function gave NaN")
            rows = np.arange(len(score))
            draws = (np.repeat(rows, counts) for counts in resamples(problem, n_resamples, seed))
            found.append(_bootstrapped(problem, value, (problem.call(index, d) for d in draws)))
            continue
        sample = ranked(problem.labels, score, problem.weights)
        value = statistic.value(sample)
        if value != value:
            warn_undefined(name, statistic.why_undefined(sample))
        warned = warned or statistic.warn_of_ties(name, sample)
        if index == 0:
            _warn_if_few_differ(sample)
        if method == "bootstrap":
            samples = map(sample.reweighted, resamples(problem, n_resamples, seed))
            found.append(_bootstrapped(problem, value, map(statistic.value, samples)))
        else:
            found.append(_analytic(problem, statistic, sample, value))
    return found


def _warn_if_few_differ(sample: Sample) -> None:
    """The noise then comes from a handful of rows, however many there are in all."""
    rows = len(sample.ranks)
    others = rows - int(np.diff(sample.bounds).max()) if len(sample.bounds) <= 11 else rows
    if 0 < others < 10 and rows >= 30:
        warn(
            f"All but {others} of the {rows:,} rows have the same label. That is too few to show "
            "their own noise: the interval is too narrow, and p-values are too low."
        )


def _bootstrapped(problem: Problem, value: float, replicates: Iterator[float]) -> Spread:
    noise = np.fromiter(replicates, np.float64)
    lost = np.count_nonzero(~np.isfinite(noise))
    if math.isfinite(value) and lost > len(noise) / 100:
        warn(
            f"{problem.metric.name} is undefined in {lost} of {len(noise)} bootstrap samples. "
            "The interval rests on the rest, and may be too narrow."
        )
    scale = np.abs(noise[np.isfinite(noise)]).max(initial=0)
    return Spread(value, noise, "bootstrap", clusters_of(problem)[1], scale)


def _analytic(problem: Problem, statistic: Statistic, sample: Sample, value: float) -> Spread:
    codes, clusters = clusters_of(problem)
    delong = problem.metric.name == "auc" and problem.weights is None and codes is None
    noise = (
        influence(statistic, sample, value)
        if value == value
        else np.full(len(sample.order), np.nan)
    )
    if delong and value == value:
        noise *= _delong_factors(sample)
    # The rows stay in label order, which is the same for every score.
    if codes is not None:
        noise = np.bincount(codes[sample.order], noise)
    return Spread(value, noise, "delong" if delong else "jackknife", clusters)


def _delong_factors(sample: Sample) -> Floats:
    """DeLong's variance is the jackknife's, with n − 1 for n in each class."""
    sizes = sample.label_mass()
    if sizes.min() < 2:
        warn("One class has a single row, so the AUC has no standard error.")
        return np.full(len(sample.order), np.nan)
    return sample.per_row(np.sqrt(sizes / (sizes - 1)))
