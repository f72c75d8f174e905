"""The permutation test against chance, which holds its level however few the rows are.

The scores are shuffled, and the weights stay with the labels.
"""

import itertools
import math
from collections.abc import Iterator
from functools import cache, partial

import numpy as np

from rankeval._utils import Array
from rankeval.exceptions import collecting
from rankeval.inference._copies import Copies
from rankeval.inference._intervals import two_sided
from rankeval.metrics import Measurement, measure

# Past this many rows the shuffles would take seconds a score, so only a sample is shuffled.
MOST_ROWS, _SAMPLE = 10_000, 5000
_BATCH = 250
# With so many shuffles beyond the value, the p-value is known to 7% of itself.
_ENOUGH_BEYOND = 200


def permutation_p(measured: Measurement, approximate: float, seed: int) -> float:
    """The share of the scores' orders that lie at least as far from chance as they do.

    It is NaN if shuffled scores do not centre on chance, which a user's metric may declare as
    any number. `approximate` is the p-value from the standard error.
    """
    if len(measured.target) > MOST_ROWS:
        some = np.random.default_rng(seed).choice(len(measured.target), _SAMPLE, replace=False)
        measured = measure(measured.metric, measured.target.take(some), measured.scores[some])
    with collecting():
        rows, value, chance = len(measured.target), measured.value(), measured.chance()
    if chance is None or not math.isfinite(value):
        return math.nan
    # The same rows in any order get the same shuffles.
    keys = (measured.scores, measured.target.weights, measured.target.censoring)
    order = np.lexsort([key for key in (*keys, measured.target.labels) if key is not None])
    scores, distance = measured.scores[order], abs(value - chance)
    is_exact = rows <= (7 if measured.method == "bootstrap" else 8)
    batches = [_all_orders(rows)] if is_exact else _shuffles(rows, seed)
    null = np.empty(0)
    for orders in batches:
        copies = measured.target.cached(
            ("shuffles", measured.metric.name), partial(Copies, measured, [order] * len(orders))
        )
        values = copies.values(scores[orders].ravel())
        null = np.append(null, values[np.isfinite(values)] - chance)
        furthest = np.abs(null).max(initial=0)
        beyond = int(np.count_nonzero(np.abs(null) >= distance - 1e-10 * (furthest + abs(chance))))
        if beyond >= _ENOUGH_BEYOND or (len(null) > _BATCH and distance > 2 * furthest):
            break
    if not len(null) or abs(null.mean()) > null.std() + 1e-10 * abs(chance):
        return math.nan
    if is_exact:
        return beyond / len(null)
    p_value = (beyond + 1) / (len(null) + 1)
    if beyond:
        return p_value
    # Counting cannot go below 1 in the number of shuffles, which Holm's correction may need.
    tail = two_sided(distance / null.std()) if null.std() else p_value
    return min(p_value, float(np.fmax(tail, approximate)))


@cache
def _all_orders(rows: int) -> Array:
    return np.array(list(itertools.permutations(range(rows))), np.uint8)


def _shuffles(rows: int, seed: int) -> Iterator[Array]:
    random, in_order = np.random.default_rng(seed), np.tile(np.arange(rows), (_BATCH, 1))
    for _ in range(min(max(500_000 // rows, 2000), 10_000) // _BATCH):
        yield random.permuted(in_order, axis=1)
