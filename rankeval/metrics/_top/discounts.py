"""What a position in a list is worth, averaged over each block of tied rows.

A list is a line from 0 at its top to its total weight at its bottom, on which each row covers its
own weight. The mean discount over a block is its mean over all ways of breaking the block's ties.
"""

import math
from typing import NamedTuple

import numpy as np

from rankeval._utils import Array, Floats, kernel

# 1 / log2(1 + r) down to the cut; the mean down to the cut; that less the same mean at the bottom;
# exp(−α r / n); and a straight line through 0 at the middle.
LOGARITHMIC, TOP, BOTH_ENDS, EXPONENTIAL, LINEAR = range(5)
# Where a list's discounts start and are cut off, and where the list ends.
Span = tuple[float, float, float]


class Discount(NamedTuple):
    """A shape, which is cut off after `k` rows or a share `top` of the list, if that is sooner.

    `TOP` may also pass over the first share `skip` of the list.
    """

    shape: int
    k: float = math.inf
    top: float = 1.0
    alpha: float = 0.0
    skip: float = 0.0

    @property
    def is_smooth(self) -> bool:
        return self.shape in (EXPONENTIAL, LINEAR)

    def depth(self, rows: float) -> float:
        """About how many of a list's rows decide the value."""
        share = min(self.top - self.skip, 2 / self.alpha if self.alpha else 1)
        return min(self.k, round(share * rows, 6))

    def means(self, mass: Floats, firsts: Array) -> Floats:
        """The mean discount of each block. A list's blocks begin at `firsts`, lowest first."""
        return self._filled(mass, firsts, at_foot=False)

    def at_feet(self, mass: Floats, firsts: Array) -> Floats:
        """The discount just below each block."""
        return self._filled(mass, firsts, at_foot=True)

    def _filled(self, mass: Floats, firsts: Array, *, at_foot: bool) -> Floats:
        discounts = np.zeros(len(mass))
        _fill(mass, firsts.astype(np.int64), *self, at_foot, discounts)
        return discounts


@kernel
def _fill(
    mass: Floats,
    firsts: Array,
    shape: int,
    k: float,
    top: float,
    alpha: float,
    skip: float,
    at_foot: bool,
    discounts: Floats,
) -> None:
    for group in range(len(firsts) - 1):
        blocks = range(firsts[group + 1] - 1, firsts[group] - 1, -1)
        total = above = 0.0
        for block in blocks:
            total += mass[block]
        span = (skip * total, min(k, top * total), total)
        for block in blocks:
            if above >= span[1] and shape in (LOGARITHMIC, TOP):
                break
            own = mass[block]
            if at_foot:
                discounts[block] = _at(shape, above + own, span, alpha)
            else:
                discounts[block] = _mean(shape, above, own, span, alpha)
            above += own


@kernel
def _at(shape: int, place: float, span: Span, alpha: float) -> float:
    start, cut, total = span
    if shape == LOGARITHMIC:
        # The row on the boundary counts in part.
        return min(cut - place, 1.0) / math.log2(place + 2) if place < cut else 0.0
    if shape == EXPONENTIAL:
        return math.exp(-alpha * place / total)
    if shape == LINEAR:
        return 0.5 - place / total
    at_bottom = shape == BOTH_ENDS and place >= total - cut
    return (int(start <= place < cut) - int(at_bottom)) / (cut - start)


@kernel
def _mean(shape: int, above: float, own: float, span: Span, alpha: float) -> float:
    """Each is worked out on its own, since a difference of running sums would lose light rows."""
    start, cut, total = span
    if shape == LOGARITHMIC:
        whole = 0.0
        for place in range(int(above), math.ceil(min(above + own, cut))):
            whole += _at(shape, float(place), span, alpha)
        return whole / own
    if shape == EXPONENTIAL:
        decay = alpha * own / total
        return _at(shape, above, span, alpha) * -math.expm1(-decay) / decay
    if shape == LINEAR:
        return _at(shape, above + own / 2, span, alpha)
    inside = min(max(cut - above, 0.0), own) - min(max(start - above, 0.0), own)
    if shape == BOTH_ENDS:
        inside -= min(max(cut - (total - (above + own)), 0.0), own)
    return inside / own / (cut - start)
