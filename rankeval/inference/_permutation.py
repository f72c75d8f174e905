"""The permutation test against chance, which holds its level however few the rows are.

The scores are shuffled, and the weights stay with the labels. Many shuffles are laid end to end as
the groups of one target, so that a metric's per-group kernel measures them in one call.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from rankeval._utils import Array, Floats
from rankeval.exceptions import collecting
from rankeval.inference._intervals import two_sided
from rankeval.metrics import Grouping, Measurement, Target, measure

# Past this many rows the shuffles would take seconds a score.
MOST_ROWS = 10_000
_BATCH = 250
# With so many shuffles beyond the value, the p-value is known to 7% of itself.
_ENOUGH_BEYOND = 200


def permutation_p(measured: Measurement, chance: float, approximate: float, seed: int) -> float:
    """The share of the scores' orders that lie at least as far from chance as they do.

    It is NaN if shuffled scores do not centre on `chance`, which a user's metric may declare as
    any number. `approximate` is the p-value from the standard error.
    """
    rows = len(measured.target)
    # The same rows in any order get the same shuffles.
    keys = (measured.scores, measured.target.weights, measured.target.censoring)
    order = np.lexsort([key for key in (*keys, measured.target.labels) if key is not None])
    scores, distance = measured.scores[order], abs(measured.value() - chance)
    is_exact = rows <= (7 if measured.method == "bootstrap" else 8)
    batches = [_all_orders(rows)] if is_exact else _shuffles(rows, seed)
    null, stacked = np.empty(0), None
    for orders in batches:
        stacked = stacked or _stacked(measured.target, order, len(orders))
        null = np.append(null, _values(measured, stacked, scores[orders]) - chance)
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


def _stacked(target: Target, order: Array, copies: int) -> Target:
    groups = Grouping.of(np.repeat(np.arange(copies), len(order)), "copies")
    return replace(target.take(np.tile(order, copies)), groups=groups)


def _values(measured: Measurement, stacked: Target, shuffled: Array) -> Floats:
    assert stacked.groups is not None
    with collecting():
        copies = measure(measured.metric, stacked, shuffled.ravel())
        values = copies.by_group(stacked.groups, np.arange(len(shuffled)))[0]
    return values[np.isfinite(values)]
