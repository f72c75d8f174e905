"""The percentile bootstrap, for metrics that have no formula for their standard error."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from rankeval._utils import Array, Floats
from rankeval.exceptions import Note
from rankeval.inference._design import Design
from rankeval.inference._intervals import (
    ZERO,
    Bounds,
    Tests,
    critical,
    difference_bounds,
    t_tests,
    two_sided,
)
from rankeval.inference._pooled import Pooled
from rankeval.inference._sampling import clusters_of
from rankeval.metrics import Measurement, Target

# Up to here a test against chance by permutation costs little beside the bootstrap itself.
_PERMUTED_ROWS = 2000
_LEAST_ROWS = 20


class Bootstrap(Pooled):
    """All scores are measured on the same samples, so that their differences are paired."""

    method = "bootstrap"

    def __init__(self, scores: Mapping[str, Measurement], design: Design) -> None:
        super().__init__(scores, design)
        samples = resamples(self.target, design)
        drawn = np.array([[own.resampled(counts) for own in self.measured] for counts in samples])
        self.replicates = np.where(np.isfinite(drawn), drawn, np.nan).T
        self.values = np.empty(len(self.measured))
        for place, measured in enumerate(self.measured):
            with self.about(place):
                self.values[place] = measured.value()
                if math.isfinite(self.values[place]):
                    warn_if_undefined_often(self.metric.name, np.isnan(self.replicates[place]))
        self.rounding = ZERO * np.fmax.reduce(np.abs(self.replicates), axis=1)
        self.few = self.effective if self.n_clusters or self.is_few else None
        if len(self.target) < _LEAST_ROWS:
            with self.about():
                Note(
                    "few-rows",
                    "The bootstrap of {metric} has only {rows} rows to draw from, so its intervals "
                    "can be too narrow.",
                    metric=self.metric.name,
                    rows=len(self.target),
                ).warn()

    def _rests_on_few(self, place: int) -> bool:
        return len(self.target) <= _PERMUTED_ROWS

    def _own(self, place: int, confidence: float) -> Tests:
        at, chance = np.array([place]), self.metric.chance
        against = (math.nan if chance is None else chance, self.metric.bounds, confidence)
        return self._tests(self.values[at], self.replicates[at], self.rounding[at], *against)

    def _gaps(self, place: int, others: Array, confidence: float) -> Tests:
        gaps, replicates = (own[place] - own[others] for own in (self.values, self.replicates))
        rounding = np.maximum(self.rounding[place], self.rounding[others])
        return self._tests(
            gaps, replicates, rounding, 0, difference_bounds(self.metric.bounds), confidence
        )

    def _tests(
        self,
        values: Floats,
        replicates: Floats,
        rounding: Floats,
        null: float,
        bounds: Bounds,
        confidence: float,
    ) -> Tests:
        se, low, high, p_value = np.full((4, len(values)), np.nan)
        counts = np.count_nonzero(~np.isnan(replicates), axis=1)
        usable = np.isfinite(values) & (counts > 1)
        se[usable] = np.nanstd(replicates[usable], axis=1, ddof=1)
        se[se <= rounding] = 0
        inflation, df = _widening(self.few)
        if (usable := se > 0).any():
            drawn, tail = replicates[usable], percentile_tail(confidence, self.few)
            low[usable], high[usable] = np.nanquantile(drawn, [tail, 1 - tail], axis=1)
            beyond = np.minimum((drawn <= null).sum(axis=1), (drawn >= null).sum(axis=1))
            z = critical(1 - np.minimum(1, 2 * (beyond + 1) / (counts[usable] + 1)))
            # Counting stops at 1 in the number of samples, which Holm's correction may need.
            z = np.where(beyond, z, np.maximum(z, np.abs(values[usable] - null) / se[usable]))
            p_value[usable] = two_sided(z / inflation, df)
        if self.is_few and not self.n_clusters:
            # Percentiles cannot reach past the sample, so the interval is at least as wide as t's.
            least = t_tests(values, se * inflation, df, null, bounds, confidence)
            low, high = np.minimum(low, least.low), np.maximum(high, least.high)
            p_value = np.maximum(p_value, least.p_value)
        return Tests(values, se * inflation if self.n_clusters else se, low, high, p_value)


def resamples(target: Target, design: Design) -> Iterator[Array]:
    """How often each row is drawn in each bootstrap sample. Clusters are drawn whole."""
    codes, clusters = clusters_of(target)
    units, random = clusters or len(target), np.random.default_rng(design.seed)
    for _ in range(design.n_resamples):
        counts = np.bincount(random.integers(units, size=units), minlength=units)
        yield counts if codes is None else counts[codes]


def _widening(units: float | None) -> tuple[float, float]:
    """For so few units, the factor on a standard error and its degrees of freedom."""
    if units is None:
        return 1.0, math.inf
    df = max(units - 1, 1)
    return math.sqrt(1 + 1 / df), df


def percentile_tail(confidence: float, units: float | None) -> float:
    """The share to cut from each end. With few units it shrinks, as t widens an interval."""
    inflation, df = _widening(units)
    z = inflation * float(critical(confidence, df))
    return math.erfc(z / math.sqrt(2)) / 2


def warn_if_undefined_often(subject: str, is_lost: Array) -> None:
    if is_lost.mean() > 0.01:
        Note(
            "undefined-resamples",
            "{subject} is undefined in {lost} of {drawn} bootstrap samples. The interval rests on "
            "the rest, and may be too narrow.",
            subject=subject,
            lost=int(is_lost.sum()),
            drawn=len(is_lost),
        ).warn()
