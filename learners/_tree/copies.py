"""Rows that are copies of one another.

A few copies of a row count as one piece of evidence, as one row of greater weight does: they
would otherwise vouch for each other. Many copies are a real share of the data, and each counts.
"""

import numpy as np

from learners._tree.sorting import NEW, ROW
from rankeval._utils import Array, Indices

_FEW = 10


def independent_rows(orders: Indices) -> Array:
    """A mask of the rows that count, taking features and label together."""
    fingerprints = _fingerprints(orders)
    counts: Array = _leaders(fingerprints) == np.arange(len(fingerprints))
    return counts


def assign_folds(orders: Indices, folds: int) -> Array:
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
