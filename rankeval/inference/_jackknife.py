"""Standard errors from each row's influence, and all pairs of scores from one matrix product."""

import math
from collections.abc import Mapping
from functools import partial

import numpy as np

from rankeval._utils import Array, Floats, both
from rankeval.exceptions import collecting
from rankeval.inference._copies import Copies
from rankeval.inference._design import Design
from rankeval.inference._intervals import (
    UNBOUNDED,
    ZERO,
    Tests,
    curved_tests,
    difference_bounds,
    effective_count,
    skewed_tests,
    t_tests,
)
from rankeval.inference._pooled import FEW, Pooled
from rankeval.metrics import Measurement, sum_by

# Leaving a unit out costs a pass over the rows. As many as fit in one batch are left out, and any
# others that hold this share of the weight.
_BATCH_ROWS, _HEAVY = 200_000, 0.02


class _Lengths:
    """The length of each row of a matrix, and of the difference of any two."""

    def __init__(self, rows: Floats) -> None:
        self.rows, self.products = rows, rows @ rows.T
        self.own: Floats = np.sqrt(self.products.diagonal())

    def between(self, place: int, others: Array) -> Floats:
        total = self.own[place] ** 2 + self.own[others] ** 2
        squares = total - 2 * self.products[place, others]
        # For two scores that are nearly one, that subtraction leaves mostly rounding.
        for at in np.flatnonzero(squares < 1e-4 * total):
            gap = self.rows[place] - self.rows[others[at]]
            squares[at] = gap @ gap
        return np.asarray(np.sqrt(squares))


class Jackknife(Pooled):
    """The infinitesimal jackknife gives the standard error.

    It takes each unit's effect to be small. Where that is untrue, intervals and paired tests use
    the effect of really leaving the unit out, and t on the effective number of units.
    """

    def __init__(self, scores: Mapping[str, Measurement], design: Design) -> None:
        super().__init__(scores, design)
        count, self.method = len(self.measured), self.measured[0].method
        self.values, self.informative = np.empty(count), np.full(count, math.inf)
        self.influences = np.empty((count, self.units))
        self.order = np.arange(0)  # the unit in each column of `influences`
        evens, odds = (partial(self._fill, range(start, count, 2)) for start in (0, 1))
        both(evens, odds, len(self.target) if count > 1 else 0)
        if self.n_clusters:
            self.influences *= math.sqrt(self.units / (self.units - 1))
        self.plain = self.wide = _Lengths(self.influences)
        is_unequal = self.effective < 0.8 * self.units
        is_coarse = is_unequal or self.clusters is None or len(self.target) < FEW
        if self.is_few and is_coarse and len(self.order) > 1:
            self.wide = _Lengths(self._with_deletions())
        self.df, self.paired_df = self._degrees_of_freedom()
        is_bounded = math.isfinite(difference_bounds(self.metric.bounds)[0])
        self.rounding = ZERO * (np.ones(count) if is_bounded else np.abs(self.values))

    def _degrees_of_freedom(self) -> tuple[Floats, Floats]:
        """For each score's value, and for its differences. The figures come from simulations."""
        own = paired = math.inf
        if self.n_clusters:
            own = paired = max(self.effective - 1, 1)
        elif self.effective < (FEW if self.method == "delong" else 2.5 * FEW):
            # Two values that lie far apart by luck are near the bounds, where errors look small.
            own, paired = max(self.effective - 1, 1), (self.effective + 1) / 2
        is_rare = self.informative < min(FEW / 4, self.effective / 5)
        # Heavy tails have degrees of freedom of their own, which allow for that already.
        is_rare &= not self.measured[0].has_heavy_tails
        rare = np.where(is_rare, 1.5 * self.informative, math.inf)
        return np.minimum(rare, own), np.minimum(rare, paired)

    def _fill(self, places: range) -> None:
        for place in places:
            measured = self.measured[place]
            with self.about(place):
                self.values[place] = value = measured.value()
                if not math.isfinite(value):
                    self.influences[place] = math.nan
                    continue
                self.order, self.influences[place] = self._influence(measured, value)
            if not self.n_clusters:
                self.informative[place] = self._informative_rows(measured, self.influences[place])

    def _influence(self, measured: Measurement, value: float) -> tuple[Array, Floats]:
        rows, slopes = measured.influence(value)
        if self.clusters is None:
            return rows, slopes
        return np.arange(self.units), sum_by(self.clusters[rows], slopes)

    def _informative_rows(self, measured: Measurement, influences: Floats) -> float:
        """How many rows share the variance, if the scores are shuffled: (Σa²)² / Σa⁴.

        It is small for a rare class, few events, a short top, or a score that is nearly constant.
        """
        if influences @ influences > FEW / 2 * max(influences.max(), -influences.min()) ** 2:
            return math.inf
        # Sorting first makes the shuffle the same whatever the order of the rows.
        scores = np.empty_like(measured.scores)
        scores[self.order] = np.random.default_rng(0).permutation(np.sort(measured.scores))
        with collecting():
            shuffled = measured.with_scores(scores)
            value = shuffled.value()
            squares = shuffled.influence(value)[1] ** 2 if math.isfinite(value) else np.zeros(1)
        return effective_count(squares) if squares.max() > 0 else math.inf

    def _with_deletions(self) -> Floats:
        """The influences, with the change from leaving it out for each of the heaviest units."""
        weights = np.ones(self.units) if self.unit_weights is None else self.unit_weights
        units = np.arange(self.units) if self.clusters is None else self.clusters
        effects = self.influences.copy()
        size = max(_BATCH_ROWS // len(units), 1)
        heaviest = np.argsort(-weights[self.order], kind="stable")
        heaviest = heaviest[: max(size, np.count_nonzero(weights >= _HEAVY * weights.sum()))]
        for batch in np.split(heaviest, range(size, len(heaviest), size)):
            kept = [np.flatnonzero(units != unit) for unit in self.order[batch]]
            copies = Copies(self.measured[0], kept)
            without = np.array([copies.values(own.scores[copies.rows]) for own in self.measured])
            changes = (self.values[:, None] - without) * math.sqrt(1 - 1 / self.units)
            effects[:, batch] = np.where(np.isfinite(changes), changes, effects[:, batch])
        return effects

    def _rests_on_few(self, place: int) -> bool:
        return bool(self.informative[place] < FEW / 4)

    def _own(self, place: int, confidence: float) -> Tests:
        at, chance = np.array([place]), self.metric.chance
        se, wide = _errors(self.plain.own[at], self.wide.own[at], self.rounding[at])
        value, df, null = self.values[at], self.df[at], math.nan if chance is None else chance
        if self.measured[0].has_heavy_tails:
            tail_df, skew = _tails(self.influences[place])
            df = np.minimum(df, tail_df)
            if self.metric.bounds == UNBOUNDED:
                return skewed_tests(value, wide, df, null, skew, confidence)._replace(se=se)
        return curved_tests(value, wide, df, null, self.metric.bounds, confidence)._replace(se=se)

    def _gaps(self, place: int, others: Array, confidence: float) -> Tests:
        plain = self.plain.between(place, others)
        wide = plain if self.wide is self.plain else self.wide.between(place, others)
        se, wide = _errors(plain, wide, self.rounding[others])
        gaps = self.values[place] - self.values[others]
        df, bounds = np.minimum(self.paired_df[place], self.paired_df[others]), self.metric.bounds
        if self.measured[0].has_heavy_tails:
            own = self.influences[place]
            df = np.minimum(df, [_tails(own - self.influences[other])[0] for other in others])
        return t_tests(gaps, wide, df, 0, difference_bounds(bounds), confidence)._replace(se=se)


@np.errstate(invalid="ignore")
def _tails(effects: Floats) -> tuple[float, float]:
    """Satterthwaite's degrees of freedom for the sum of squares, and the skewness of the sum."""
    scaled, count = effects / np.abs(effects).max(), len(effects)
    squares = scaled * scaled
    second, third, fourth = squares.sum(), squares @ scaled, squares @ squares
    relative_variance = np.maximum(fourth / second**2 - 1 / count, 2 / max(count - 1, 1))
    return float(2 / relative_variance), float(third / second**1.5)


def _errors(plain: Floats, wide: Floats, rounding: Floats) -> tuple[Floats, Floats]:
    """The standard errors that are reported, and those that intervals use."""
    is_zero = plain <= rounding
    return np.where(is_zero, 0, plain), np.where(is_zero, 0, np.maximum(plain, wide))
