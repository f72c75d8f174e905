"""A value with its sampling noise, found analytically or by the bootstrap."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rankeval._utils import Array, Floats, check_choice, check_count
from rankeval.exceptions import InputError, Note, option
from rankeval.inference._intervals import (
    ZERO,
    critical,
    on_logit_scale,
    plain_interval,
    two_sided,
    warn_if_dominated,
)
from rankeval.metrics import Measurement, Target, rescaled, sum_by

Method = Literal["auto", "analytic", "bootstrap"]


@dataclass(frozen=True)
class Spread:
    """`noise` is each independent unit's influence, or the value in each bootstrap sample."""

    measured: Measurement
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

    def se(self) -> float:
        if not math.isfinite(self.value):
            return math.nan
        if self.method != "bootstrap":
            se = math.sqrt(np.einsum("i,i", self.noise, self.noise))
            return 0.0 if se < ZERO else se * self._inflation
        if len(values := self.noise[np.isfinite(self.noise)]) < 2:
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
            return se, math.nan, math.nan, math.nan
        null = math.nan if null is None else null
        if self.method == "bootstrap":
            return se, *self._percentiles(confidence, null)
        if curved and bounds[0] < self.value < bounds[1]:
            return se, *on_logit_scale(self.value, se, null, bounds, confidence, self.df)
        interval = plain_interval(self.value, critical(confidence, self.df) * se, bounds)
        return se, *interval, two_sided((self.value - null) / se, self.df)

    def _percentiles(self, confidence: float, null: float) -> tuple[float, float, float]:
        values, tail = (
            self.noise[np.isfinite(self.noise)],
            percentile_tail(confidence, self.clusters),
        )
        low, high = np.quantile(values, [tail, 1 - tail]).tolist()
        beyond = min(np.count_nonzero(values <= null), np.count_nonzero(values >= null))
        share = min(1.0, 2 * (int(beyond) + 1) / (len(values) + 1)) if null == null else math.nan
        return low, high, two_sided(critical(1 - share) / self._inflation, self.df)


def percentile_tail(confidence: float, clusters: int | None) -> float:
    """The share to cut from each end. With few clusters it shrinks, as t widens an interval."""
    if clusters is None:
        return (1 - confidence) / 2
    return two_sided(math.sqrt(clusters / (clusters - 1)) * critical(confidence, clusters - 1)) / 2


def clusters_of(target: Target) -> tuple[Array | None, int | None]:
    """Each row's cluster, numbered from 0 with no gaps, and how many there are."""
    if target.clusters is None:
        return None, None
    codes = target.cached("clusters", target.clusters.dense)
    if not codes.any():
        raise InputError.of(
            "{@cluster} has one value only. An interval needs at least two clusters."
        )
    return codes, int(codes.max()) + 1


def group_weights(target: Target, codes: Array, count: int = 0) -> Floats:
    """The rows in each group, or their total weight."""
    weights = np.ones(len(codes)) if target.weights is None else rescaled(target.weights)
    return sum_by(codes, weights, count)


def check_bootstrap(n_resamples: int, seed: int) -> None:
    check_count(option("n_resamples"), n_resamples, 2)
    check_count(option("seed"), seed, 0)


def resamples(target: Target, n_resamples: int, seed: int) -> Iterator[Array]:
    """How often each row is drawn in each bootstrap sample. Clusters are drawn whole."""
    check_bootstrap(n_resamples, seed)
    codes, clusters = clusters_of(target)
    units, random = clusters or len(target), np.random.default_rng(seed)
    for _ in range(n_resamples):
        counts = np.bincount(random.integers(units, size=units), minlength=units)
        yield counts if codes is None else counts[codes]


def warn_of_target(measured: Measurement) -> None:
    """The notes that hold for every score of a target, so that they are given once."""
    measured.warn_of_labels()
    if measured.target.groups is None:
        measured.warn_of_few_rows()
    if (codes := clusters_of(measured.target)[0]) is not None:
        warn_if_dominated(group_weights(measured.target, codes), "clusters")


def warn_if_undefined_often(subject: str, lost: int, drawn: int) -> None:
    if lost > drawn / 100:
        Note(
            "undefined-resamples",
            "{subject} is undefined in {lost} of {drawn} bootstrap samples. The interval rests on "
            "the rest, and may be too narrow.",
            subject=subject,
            lost=lost,
            drawn=drawn,
        ).warn()


def spread_of(measured: Measurement, method: Method, n_resamples: int, seed: int) -> Spread:
    """A score's spread. The noise of one target's scores is aligned, so a difference is paired."""
    check_choice("method", method, ("auto", "analytic", "bootstrap"))
    name, target = measured.metric.name, measured.target
    if method == "analytic" and measured.method == "bootstrap":
        raise InputError(
            f"{name} has no analytic standard error with these options. Use method='bootstrap'."
        )
    (codes, clusters), value = clusters_of(target), measured.value()
    if "bootstrap" in (method, measured.method):
        noise = np.fromiter(map(measured.resampled, resamples(target, n_resamples, seed)), float)
        defined = noise[np.isfinite(noise)]
        if math.isfinite(value):
            warn_if_undefined_often(name, len(noise) - len(defined), len(noise))
        return Spread(measured, value, noise, "bootstrap", clusters, np.abs(defined).max(initial=0))
    if value != value:
        return Spread(measured, value, np.array([np.nan]), measured.method, clusters)
    rows, slopes = measured.influence(value)
    noise = slopes if codes is None else sum_by(codes[rows], slopes)
    return Spread(measured, value, noise, measured.method, clusters)
