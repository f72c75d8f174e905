"""The pairs whose order is known although labels may be limits, and their concordance.

Each label is an interval, and a pair counts where one lies wholly below the other. Rows are sorted
by value and then by relation, so that those wholly below any row are among the first so many.
"""

from functools import cached_property

import numpy as np

from rankeval._utils import Array, Floats, both
from rankeval.metrics._counting import discordant_behind, new_tree
from rankeval.metrics._criteria import sum_after
from rankeval.metrics._ranking import Ranking, rank
from rankeval.metrics._sample import Sample, gather, ranked_by
from rankeval.metrics._statistics import ROUNDING
from rankeval.metrics._target import Target

# Each relation's place among equal values, by its code: < then >= then = then <= then >.
_PLACES = np.array([2, 1, 4, 0, 3])


def ranked_limits(target: Target, scores: Array) -> Sample:
    """All rows as one group, in which a level is one value with one relation."""

    def rank_labels() -> Ranking:
        ranking = rank(target.labels)
        if target.censoring is None or ranking.n_levels == len(target):
            return ranking
        return rank(ranking.levels() * np.int64(len(_PLACES)) + _PLACES[target.censoring])

    return ranked_by(lambda: target.cached("limits", rank_labels), target.weights, scores)


class Pairs:
    """Concordance. A pair weighs `lower` of its lower row times `higher` of its higher one."""

    why_undefined = "no label is known to lie below another"

    def __init__(
        self,
        target: Target,
        sample: Sample,
        horizon: float | None = None,
        min_difference: float = 0,
        is_uno: bool = False,
    ) -> None:
        self.target, self.sample, self.horizon = target, sample, horizon
        self.min_difference, self.is_uno = min_difference, is_uno
        self.leaders = sample.order[sample.bounds[:-1]]  # a row of each level
        limits = np.zeros(len(target), np.int8) if target.censoring is None else target.censoring
        self.codes = gather(limits, self.leaders)

    @cached_property
    def still_followed(self) -> Floats:
        """G, the Kaplan–Meier estimate of the share that is not censored before each level."""
        mass = self.sample.label_mass()
        later = sum_after(mass)
        staying = np.where(self.codes == 0, 1, later / (later + mass))
        return np.append(1.0, np.cumprod(staying[:-1]))

    @cached_property
    def within_horizon(self) -> Array:
        """The levels that have an upper end, at or before the horizon."""
        ends: Array = self.codes <= 0
        return ends if self.horizon is None else ends & (self.values <= self.horizon)

    @cached_property
    def values(self) -> Array:
        return gather(self.target.labels, self.leaders)

    @cached_property
    def lower(self) -> Floats:
        factor = self.within_horizon / (self.still_followed**2 if self.is_uno else 1.0)
        return self._weighted(factor)

    @cached_property
    def higher(self) -> Floats:
        return self._weighted((self.codes >= 0).astype(np.float64))

    def _by_level(self, by_row: Floats) -> Floats:
        return np.add.reduceat(by_row, self.sample.bounds[:-1])

    def _weighted(self, by_level: Floats) -> Floats:
        by_row = self.sample.per_row(by_level)
        return by_row if self.sample.weights is None else by_row * self.sample.weights

    @cached_property
    def reach(self) -> Array:
        """For each row, how many of the first rows lie far enough below it."""
        starts = self.sample.bounds[:-1]
        if self.min_difference:
            starts = self.sample.bounds[self._levels_far_below()]
        return self.sample.per_row(starts)

    def _levels_far_below(self) -> Array:
        values, places = self.values.astype(np.float64), _PLACES[self.codes]
        distinct, numbers = np.unique(values, return_inverse=True)
        limit = values - self.min_difference
        # 1.1 − 0.6 is not more than 0.5, though in binary it is: allow for that rounding only.
        slack = 2 * np.spacing(np.nan_to_num(np.abs(values), posinf=0) + self.min_difference)
        first = np.searchsorted(distinct, limit - slack)
        is_at_limit = distinct[first] <= limit + slack
        keys = numbers * len(_PLACES) + places
        return np.maximum.accumulate(
            np.searchsorted(keys, first * len(_PLACES) + places * is_at_limit)
        )

    def below(self, amounts: Floats, share: float = 0.0) -> Floats:
        """For each row, Σ amount · (d − share) over the rows below it.

        d is 1 for a row with a higher score, and ½ for a tie.
        """
        top = np.uint32(len(self.sample.score_bounds) - 2)
        return _excess(self.reach, top - self.sample.ranks, amounts, share)

    def above(self, amounts: Floats, share: float = 0.0) -> Floats:
        """The same over the rows above it, where d is 1 for a lower score."""
        rows = len(amounts)
        beyond = rows - np.cumsum(np.bincount(self.reach, minlength=rows)[:rows])
        reach, keys = beyond[::-1].astype(np.uint32), self.sample.ranks[::-1].copy()
        return _excess(reach, keys, amounts[::-1].copy(), share)[::-1]

    @cached_property
    def total(self) -> float:
        return _dot(self.higher, _sums_behind(self.reach, self.lower))

    def value(self) -> float:
        discordant, total = both(
            lambda: _dot(self.higher, self.below(self.lower)), lambda: self.total, len(self.lower)
        )
        return bounded(1 - discordant / total) if total > 0 else np.nan

    def influence(self, value: float) -> Floats:
        """w ∂value/∂w of each row, in the sample's order, with G held fixed."""
        from_below, from_above = both(
            lambda: self.higher * self.below(self.lower, 1 - value),
            lambda: self.lower * self.above(self.higher, 1 - value),
            len(self.lower),
        )
        return (from_below + from_above) / -self.total

    def level_weights(self) -> Floats:
        """The share of the value that rests on each level's events."""
        later = np.append(np.cumsum(self.higher[::-1])[::-1], 0)
        firsts = np.searchsorted(self.reach, self.sample.bounds[:-1], side="right")
        return np.asarray(self._by_level(self.lower) * later[firsts] / self.total)

    def ignored_share(self) -> float:
        """The share of the pairs of known order that ties keep from counting."""
        return 0.0


def bounded(value: float) -> float:
    return 1.0 if value > 1 - ROUNDING else 0.0 if value < ROUNDING else value


def _dot(first: Floats, second: Floats) -> float:
    # Not by BLAS, whose threads would change the last digits.
    return float(np.einsum("i,i", first, second))


def _sums_behind(reach: Array, amounts: Floats) -> Floats:
    return gather(np.append(0.0, np.cumsum(amounts)), reach)


def _excess(reach: Array, keys: Array, amounts: Floats, share: float) -> Floats:
    last, sums = int(keys.max()), np.empty(len(keys))
    tree, _ = new_tree(last + 1, weighted=True, tied=True)
    discordant_behind(reach, keys, amounts, last, tree, sums)
    return sums - share * _sums_behind(reach, amounts) if share else sums
