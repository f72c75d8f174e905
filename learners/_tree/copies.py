"""Rows that are copies of one another.

A few copies of a row count as one piece of evidence, as one row of greater weight does: they
would otherwise vouch for each other. Many copies are a real share of the data, and each counts.
"""

import numpy as np

from learners._folds import inner_folds
from learners._labels import Training
from learners._tree.sorting import NEW, ROW
from rankeval._utils import Array, Indices, Mask

_FEW = 10


def independent_rows(orders: Indices) -> Array:
    """A mask of the rows that count, taking features and label together."""
    fingerprints = _fingerprints(orders)
    counts: Array = _leaders(fingerprints) == np.arange(len(fingerprints))
    return counts


def held_out(orders: Indices, target: Training, count: int) -> list[tuple[Mask, Mask]]:
    """The training and the held-out rows of each fold, by the target's roles if it has any."""
    if target.has_roles and len(target) > 1:
        return fold_masks(target, count, seed=0)
    fold_of = _assign_folds(orders, count)
    folds = [fold_of == fold for fold in range(count)]
    return [(~held, held) for held in folds if held.any() and not held.all()]


def fold_masks(target: Training, count: int, seed: int) -> list[tuple[Mask, Mask]]:
    """`inner_folds` as masks."""
    size = len(target)
    return [
        (np.bincount(seen, minlength=size) > 0, np.bincount(held, minlength=size) > 0)
        for seen, held in inner_folds(target, count, seed)
    ]


def _assign_folds(orders: Indices, folds: int) -> Array:
    """Each row's fold, dealt in label order whatever order the rows came in.

    A few rows with the same features stay together.
    """
    n = orders.shape[1]
    fingerprints, levels = _fingerprints(orders[:-1]), np.empty(n, np.int64)
    levels[orders[-1] & ROW] = np.cumsum(orders[-1] >= NEW)
    in_turn = np.lexsort((fingerprints, levels))
    leaders = _leaders(fingerprints[in_turn])
    fold_of = np.empty(n, np.int64)
    fold_of[in_turn] = np.cumsum(leaders == np.arange(n))[leaders] % folds
    return fold_of


def _fingerprints(orders: Indices) -> Array:
    """A hash of each row's levels, which no increasing transform of a column changes."""
    fingerprints = np.zeros(orders.shape[1], np.uint64)
    for entries in orders:
        fingerprints[entries & ROW] += np.cumsum(entries >= NEW, dtype=np.uint64)
        fingerprints *= np.uint64(0x9E3779B97F4A7C15)
        fingerprints ^= fingerprints >> np.uint64(29)
    return fingerprints


def _leaders(fingerprints: Array) -> Array:
    """For each row, the first of its few copies, or else itself."""
    _, first, kinds, copies = np.unique(
        fingerprints, return_index=True, return_inverse=True, return_counts=True
    )
    return np.where(copies[kinds] > _FEW, np.arange(len(kinds)), first[kinds])
