"""Features as bins, and fitted trees as flat arrays that score many rows at once."""

from typing import NamedTuple

import numpy as np

from rankeval._utils import Array, Floats, kernel

MOST_LEAVES = 2**16 - 1
_MOST_BINS = 255
# This many rows' leaves stay in the processor's nearest cache.
_BLOCK = 2048


def bin_edges(column: Array) -> Floats:
    """Thresholds between the distinct values, or between quantiles where there are too many."""
    values = np.sort(column[np.isfinite(column)]).astype(np.float64)
    distinct = np.unique(values)
    above = np.arange(1, len(distinct))
    if len(distinct) > _MOST_BINS:
        quantiles = values[np.arange(1, _MOST_BINS) * len(values) // _MOST_BINS]
        above = np.unique(np.searchsorted(distinct, quantiles).clip(1))
    # Just off the middle, where a new row may well lie, and rounding would then choose its side.
    edges = 0.5001 * distinct[above - 1] + 0.4999 * distinct[above]
    return np.clip(edges, distinct[above - 1], np.nextafter(distinct[above], -np.inf))


def to_bins(column: Array, edges: Floats) -> Array:
    """0 for a missing value, and the others from 1 upwards."""
    values = np.array(column, np.float64)
    return np.asarray((count_below(edges, values) + 1) * ~np.isnan(values))


@kernel
def count_below(edges: Floats, values: Floats) -> Array:
    """`np.searchsorted` for under 256 edges, by two counts of 16 that need no branch."""
    padded, counts = np.full(256, np.inf), np.empty(len(values), np.uint8)
    for k in range(min(len(edges), 255)):
        padded[k] = edges[k]
    blocks, lasts = padded.reshape(16, 16), padded[15::16].copy()
    for i, value in enumerate(values):
        block = inside = 0
        for k in range(16):
            block += lasts[k] < value
        for k in range(16):
            inside += blocks[block, k] < value
        counts[i] = 16 * block + inside
    return counts


class Trees(NamedTuple):
    """A sum of trees. All rows start in leaf 0, and split k moves some of them to leaf k + 1.

    A split is (leaf, feature, first, span). It moves that leaf's rows whose bin is from `first` to
    `first + span`, where 256 wraps round to 0, the missing values. An unused split names no leaf.
    """

    splits: Array  # trees × (leaves − 1) × 4
    values: Floats  # trees × leaves

    def add(self, bins: Array, scores: Floats) -> None:
        """Add to the scores in place. `bins` has a row for each feature."""
        _add_trees(bins, self.splits, self.values, scores)

    def check(self, features: int) -> None:
        """Kernels do not check their indices, so those from a file are checked here."""
        trees, leaves = self.values.shape
        fits = self.splits.shape == (trees, leaves - 1, 4) and leaves <= MOST_LEAVES
        if not fits or not np.isin(self.splits[..., 1], np.arange(features)).all():
            raise ValueError("a tree points outside itself")


@kernel
def _add_trees(bins: Array, splits: Array, values: Floats, scores: Floats) -> None:
    """Each split is applied to a whole block with no branch, which compiles to vector code."""
    for start in range(0, len(scores), _BLOCK):
        block = scores[start : start + _BLOCK]
        leaves = np.empty(len(block), np.uint16)
        for tree in range(len(splits)):
            leaves[:] = 0
            for k in range(splits.shape[1]):
                split = splits[tree, k]
                if split[0] > k:
                    break
                column = bins[split[1]][start : start + _BLOCK]
                old, new = np.uint16(split[0]), np.uint16(k + 1)
                first, span = np.uint8(split[2]), np.uint8(split[3])
                for i in range(len(block)):
                    leaf = leaves[i]
                    moves = (leaf == old) & (np.uint8(column[i] - first) <= span)
                    leaves[i] = new if moves else leaf
            own = values[tree]
            for i in range(len(block)):
                block[i] += own[leaves[i]]
