"""CRANK: the oriented tree for real-valued labels."""

from typing import Any

from learners._tree_ranker import TreeRanker


class CRank(TreeRanker):
    """An oriented tree whose every split raises a ranking criterion (Clémençon and Achab, 2017).

    Parameters
    ----------
    max_depth
        The most splits above a cell. None grows to depth 12, and by default prunes.
    criterion
        "iauc" (the paper's CRANK), "concordance" (its KENDALL), "iauc-uniform", "cma", "cpa", or
        "auc" for the labels above their median.
    splitter
        What is lifted from a cell: "cut", a half-space; "box", a rectangle or its complement;
        "leafrank", a union of boxes; or what a given scikit-learn classifier predicts.
    min_samples_leaf
        The fewest rows in a cell, whatever their weights.
    prune
        True chooses the size on `prune_folds` held-out folds, and False keeps every split. "auto"
        prunes unless `max_depth` is given. A number is the gain that each extra leaf must bring.
    leafrank_depth
        The greatest depth of the small tree inside each "leafrank" split. It stops sooner where
        the evidence runs out; 2 or 3 gives shorter rules.
    random_state
        Seeds a classifier splitter. The built-in ones are not random.

    Examples
    --------
    >>> tree = CRank(max_depth=1).fit([[1], [2], [3], [4], [5], [6]], [1, 2, 9, 8, 3, 0])
    >>> tree.rules().rule.tolist()
    ['2.5 < x0 <= 5.5', '(x0 <= 2.5 or x0 > 5.5)']
    """

    def __init__(
        self,
        max_depth: int | None = None,
        criterion: str = "iauc",
        splitter: Any = "box",
        min_samples_leaf: int = 1,
        *,
        prune: bool | float | str = "auto",
        prune_folds: int = 5,
        leafrank_depth: int = 6,
        random_state: Any = None,
    ) -> None:
        self.max_depth = max_depth
        self.criterion = criterion
        self.splitter = splitter
        self.min_samples_leaf = min_samples_leaf
        self.prune = prune
        self.prune_folds = prune_folds
        self.leafrank_depth = leafrank_depth
        self.random_state = random_state

    def _objective(self) -> tuple[str, Any]:
        return self.criterion, "median"
