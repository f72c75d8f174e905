"""Ways to order a sample's rows, and how a discounted sum in one of them moves with each row."""

from typing import NamedTuple

import numpy as np

from rankeval._utils import Array, Floats
from rankeval.metrics._criteria import sum_before, sum_by
from rankeval.metrics._sample import Sample
from rankeval.metrics._top.discounts import Discount


class Order(NamedTuple):
    """Lists of rows, in blocks of tied ones from the lowest to the highest."""

    mass: Floats  # each block's weight
    firsts: Array  # each list's first block, and the number of blocks
    blocks: Array | slice  # each row's block, with the rows in the sample's order

    def discounts(self, discount: Discount) -> Floats:
        """Each row's discount."""
        return discount.means(self.mass, self.firsts)[self.blocks]

    def displaced(self, discount: Discount, gains: Floats, weights: Floats) -> Floats:
        """What a unit of each row's weight costs the rows that it pushes down one list."""
        blocks = np.arange(len(self.mass))[self.blocks]
        sums = sum_by(blocks, weights * gains)
        means, feet = discount.means(*self[:2]), discount.at_feet(*self[:2])
        falls = np.diff(feet, append=feet[-1])
        typical = sums / self.mass
        # No row lies above the first block, so its fall is only that from its mean to its foot.
        falls[-1] = means[-1] - feet[-1]
        if not discount.is_smooth:
            steep = np.flatnonzero(falls)
            typical[steep] = self._nearby(sums, np.bincount(blocks), steep)
        return (sum_before(typical * falls) + typical * (means - feet))[self.blocks]

    def _nearby(self, sums: Floats, rows: Array, blocks: Array) -> Floats:
        """The mean gain around some blocks: of √r rows on each side, r rows from the list's end.

        At a cut, the one row that would be pushed out says too little about the rows that might be.
        """
        edges, gains, mass = (np.append(0.0, np.cumsum(own)) for own in (rows, sums, self.mass))
        middle = edges[blocks] + rows[blocks] / 2
        reach = np.maximum(np.sqrt(np.minimum(middle, edges[-1] - middle)), rows[blocks] / 2)
        middle = np.maximum(middle - 1, 0.5)  # A row's place would go to the one below it.
        gain, weight = (
            np.interp(middle + reach, edges, own) - np.interp(middle - reach, edges, own)
            for own in (gains, mass)
        )
        nearby: Floats = gain / weight
        return nearby


def by_score(sample: Sample) -> Order:
    return Order(sample.score_mass(), sample.groups[1], sample.ranks)


def best(sample: Sample) -> Order:
    """The labels' own order."""
    mass = sample.label_mass()
    is_untied = len(mass) == len(sample.order)
    blocks = slice(None) if is_untied else sample.per_row(np.arange(len(mass)))
    return Order(mass, sample.groups[0], blocks)


def worst(sample: Sample) -> Order:
    mass = sample.label_mass()
    blocks = sample.per_row(np.arange(len(mass))[::-1])
    return Order(mass[::-1].copy(), len(mass) - sample.groups[0, ::-1], blocks)


def constant(sample: Sample) -> Order:
    """The order of a score that ties all rows."""
    mass = np.add.reduceat(sample.label_mass(), sample.groups[0, :-1])
    return Order(mass, np.arange(len(mass) + 1), per_row(sample, np.arange(len(mass))))


def starts(sample: Sample) -> Array:
    """Each list's first row, and the number of rows."""
    return sample.bounds[sample.groups[0]].astype(np.int64)


def per_row(sample: Sample, by_list: Array) -> Array:
    """Repeat a value for each list over the list's rows."""
    return np.repeat(by_list, np.diff(starts(sample)))
