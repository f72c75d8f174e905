"""The one family of criteria: weighted shares of the pairs that a score puts in the right order.

A pair with labels y_i < y_j has weight w_i w_j (u(y_j) − v(y_i)). Every criterion builds that
difference from two amounts a level: `end`, which the level adds to a pair that has a row in it,
and `between`, which it adds to a pair that it lies strictly between. With m the level's weight,
and b and a the weights below and above it,

    end     = end_flat     + end_mass · m
    between = between_flat + between_mass · m + between_odds · m / (b a)

so a criterion is five numbers, from which the metrics, their standard errors and the trees'
gains all follow.
"""

from typing import NamedTuple

import numpy as np

from rankeval.metrics._jit import Array, Floats


class Levels(NamedTuple):
    """The weight in each label level, and strictly below and above it."""

    mass: Floats
    below: Floats
    above: Floats

    @classmethod
    def of(cls, mass: Floats) -> "Levels":
        return cls(mass, sum_before(mass), sum_after(mass))

    def odds(self) -> Floats:
        """1 / (b a), and 0 at the two end levels."""
        odds = np.zeros(len(self.mass))
        odds[1:-1] = 1 / (self.below[1:-1] * self.above[1:-1])
        return odds

    def median(self) -> int:
        """The level that has at most half of the weight on each side."""
        return int(np.argmax(self.below + self.mass >= self.above))


class Criterion(NamedTuple):
    end_flat: float = 0.0
    end_mass: float = 0.0
    between_flat: float = 0.0
    between_mass: float = 0.0
    between_odds: float = 0.0

    @property
    def is_strict(self) -> bool:
        """Whether pairs from neighbouring levels have no weight."""
        return not (self.end_flat or self.end_mass)

    def for_levels(self, count: int) -> "Criterion":
        """Two levels make one bipartite problem, whose AUC every criterion then is."""
        return CONCORDANCE if count <= 2 else self

    def amounts(self, levels: Levels) -> tuple[Floats, Floats]:
        """`end` and `between` for each level."""
        rate: Floats | float = self.between_mass
        if self.between_odds:
            rate = rate + self.between_odds * levels.odds()
        return self.end_flat + self.end_mass * levels.mass, self.between_flat + rate * levels.mass

    def uv(self, levels: Levels) -> tuple[Floats, Floats]:
        """u and v for each level.

        Only differences matter, so they are summed outwards from the median. A huge amount in
        a light tail then never swamps the others.
        """
        end, between = self.amounts(levels)
        middle = levels.median()
        edges = np.zeros(len(end) + 1)
        np.cumsum(between[middle:], out=edges[middle + 1 :])
        edges[:middle] = -np.cumsum(between[:middle][::-1])[::-1]
        return edges[:-1] + end, edges[1:] - end


CONCORDANCE = Criterion(end_flat=0.5)
TRIPLET = Criterion(between_mass=1.0)
UNIFORM = Criterion(between_odds=1.0)
CMA = Criterion(end_mass=0.5, between_mass=1.0)
CPA = Criterion(end_flat=0.5, between_flat=1.0)

CRITERIA = {
    "iauc": TRIPLET,
    "iauc-uniform": UNIFORM,
    "concordance": CONCORDANCE,
    "auc": CONCORDANCE,
    "cma": CMA,
    "cpa": CPA,
}


def sum_by(places: Array, amounts: Floats, count: int = 0) -> Floats:
    """The sum of the amounts at each place, for at least `count` places."""
    return np.bincount(places, amounts, count).astype(np.float64, copy=False)


def sum_before(values: Floats) -> Floats:
    """For each entry, the sum of those before it."""
    sums = np.zeros(len(values))
    np.cumsum(values[:-1], out=sums[1:])
    return sums


def sum_after(values: Floats) -> Floats:
    """For each entry, the sum of those after it, with no subtraction to lose a light tail."""
    return sum_before(values[::-1])[::-1]
