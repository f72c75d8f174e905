"""TreeRank: the oriented tree for two classes."""

from typing import Any

from learners._tree_ranker import TreeRanker


class TreeRank(TreeRanker):
    """An oriented tree whose every split raises the AUC (Clémençon and Vayatis, 2009).

    Labels with more than two levels become y > `threshold` against the rest, or y ≥ `threshold`
    where that is the largest label. It is a label value, or "median". The other parameters are
    those of `CRank`.

    >>> TreeRank(max_depth=1).fit([[1], [2], [3], [4]], [0, 0, 1, 1]).predict([[0], [9]])
    array([0.5, 1. ])
    """

    def __init__(
        self,
        max_depth: int | None = None,
        threshold: Any = "median",
        splitter: Any = "box",
        min_samples_leaf: int = 1,
        *,
        prune: bool | float | str = "auto",
        prune_folds: int = 5,
        leafrank_depth: int = 6,
        random_state: Any = None,
    ) -> None:
        self.max_depth = max_depth
        self.threshold = threshold
        self.splitter = splitter
        self.min_samples_leaf = min_samples_leaf
        self.prune = prune
        self.prune_folds = prune_folds
        self.leafrank_depth = leafrank_depth
        self.random_state = random_state

    def _objective(self) -> tuple[str, Any]:
        return "auc", self.threshold
