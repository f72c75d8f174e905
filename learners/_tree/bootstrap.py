"""A forest's samples: of single rows, or of the blocks that the learner's own folds hold out."""

from typing import NamedTuple

import numpy as np

from learners._labels import Training
from learners._tree.copies import fold_masks
from rankeval._utils import Array, Mask

# Enough blocks for the trees to differ, and few enough to keep a mask for each.
_BLOCKS, _FEWEST_BLOCKS = 50, 5


class Bootstrap(NamedTuple):
    share: float
    block_of: Array  # each row's block
    apart: Mask | None  # for each block, the rows that it says nothing of; None if rows are blocks

    @classmethod
    def of(cls, target: Training, share: float, seed: int) -> "Bootstrap":
        if not target.has_roles or len(target) < 2:
            return cls(share, np.arange(len(target)), None)
        count = _BLOCKS
        if target.time is not None:
            # Blocks shorter than the gap would leave few rows out of the bag.
            count = len(np.unique(target.time)) // max(target.gap, 1)
        elif target.groups is not None:
            count = int(np.count_nonzero(target.groups.sizes()))
        folds = fold_masks(target, min(max(count, _FEWEST_BLOCKS), _BLOCKS), seed)
        apart, held = map(np.array, zip(*folds, strict=True))
        # Rows that no fold can hold out are one more block, which has a bearing on every row.
        block_of = np.where(held.any(axis=0), held.argmax(axis=0), len(folds))
        return cls(share, block_of, np.vstack([apart, np.zeros(len(target), np.bool_)]))

    def draw(self, random: np.random.Generator) -> tuple[Array, Array]:
        """How often each row is drawn, and the rows that are out of the bag."""
        blocks = int(self.block_of.max()) + 1
        drawn = random.integers(blocks, size=max(1, round(self.share * blocks)))
        counts = np.bincount(drawn, minlength=blocks)[self.block_of]
        unseen = counts == 0 if self.apart is None else self.apart[drawn].all(axis=0)
        return counts, np.flatnonzero(unseen)
