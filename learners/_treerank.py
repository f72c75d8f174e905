"""TreeRank: the oriented tree for two classes."""

from learners._base import Seed
from learners._tree_ranker import TreeRanker
from rankeval._utils import Estimator


class TreeRank(TreeRanker):
    """An oriented tree whose every split raises the AUC of two classes.

    Ranking a part C of a cell above the rest R adds (P_C N_R − P_R N_C) / 2 to the AUC, where P and
    N are the shares of all positive and of all negative rows that lie in a part. The splitter
    seeks the part that adds most.

    Parameters
    ----------
    max_depth : int, optional
        The most splits above a cell, up to 52. The default grows to depth 12, and then prunes.
    threshold : label or "median", default="median"
        Makes two classes of labels that have more than two levels. The positive class is
        y > `threshold`, or y ≥ `threshold` where that is the largest label. With `groups`, each
        group has its own median.
    splitter : {"box", "cut", "leafrank"} or classifier, default="box"
        The shape of the part of a cell that is ranked higher. "box" is a rectangle or its
        complement, "cut" a half-space on one feature, and "leafrank" a union of boxes. A
        scikit-learn classifier learns the part instead.
    min_samples_leaf : int, default=1
        The fewest rows in a cell, whatever their weights.
    leaf_scores : {"order", "shrunk"}, default="order"
        "order" scores a cell by its place in the tree, as the paper does. "shrunk" scores it by
        its mean label rank, with each step from a cell of n rows to its child divided by
        1 + λ / n. Cross-validation chooses λ, and splits that then hardly matter are dropped.
    max_leaves : int, optional
        The most cells. Of the subtrees of that size, the best on the training rows is kept.
    prune : "auto", bool or float, default="auto"
        True chooses the tree's size by cross-validation, and False keeps every split. "auto"
        prunes unless `max_depth` or `max_leaves` is given, or the scores are shrunk. A number is
        the gain that each extra leaf must bring.
    prune_folds : int, default=5
        The number of folds that choose the size, or λ.
    leafrank_depth : int, default=6
        The greatest depth of the small tree inside each "leafrank" split. That tree stops sooner
        where a split is no better than noise. A depth of 2 or 3 gives shorter rules.
    random_state : int or RandomState, optional
        Seeds a classifier that is the splitter. The built-in splitters are not random.

    Attributes
    ----------
    n_leaves_ : int
        The number of cells in the final partition.
    gains_ : ndarray of shape (n_leaves_ - 1,)
        What each split adds to the training criterion, which is 0.5 plus their sum where the
        cells are scored by their order.
    prune_price_ : float
        The gain that each extra leaf had to bring; 0 if the tree was not pruned.
    shrinkage_ : float
        λ, in rows; 0 if the scores are not shrunk.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each feature's share of the gains.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of str
        Their names, if `X` had names that were all text.

    References
    ----------
    Clémençon and Vayatis (2009). Tree-based ranking methods. IEEE Transactions on Information
    Theory 55(9).

    Examples
    --------
    >>> TreeRank(max_depth=1).fit([[1], [2], [3], [4]], [0, 0, 1, 1]).predict([[0], [9]])
    array([0.5, 1. ])
    """

    criterion = "auc"

    def __init__(
        self,
        max_depth: int | None = None,
        threshold: object = "median",
        splitter: str | Estimator = "box",
        min_samples_leaf: int = 1,
        *,
        leaf_scores: str = "order",
        max_leaves: int | None = None,
        prune: bool | float | str = "auto",
        prune_folds: int = 5,
        leafrank_depth: int = 6,
        random_state: Seed = None,
    ) -> None:
        self.max_depth = max_depth
        self.threshold = threshold
        self.splitter = splitter
        self.min_samples_leaf = min_samples_leaf
        self.leaf_scores = leaf_scores
        self.max_leaves = max_leaves
        self.prune = prune
        self.prune_folds = prune_folds
        self.leafrank_depth = leafrank_depth
        self.random_state = random_state
