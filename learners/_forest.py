"""Ranking forests: bagged oriented trees."""

import numbers
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from sklearn.utils.validation import check_is_fitted

from learners._base import TableRanker, draw_seed
from learners._growing import make_grower, targets
from learners._rank_target import mid_ranks
from learners._tree.grower import Grower
from learners._tree.sorting import presort, restrict
from learners._tree.tree import Tree
from learners._tree_ranker import as_shares
from rankeval._utils import Array, Floats, Indices, check_count
from rankeval.exceptions import InputError, warn
from rankeval.metrics import Statistic, ranked, sum_by

DEFAULT_DEPTH = 6
# Averaging removes noise, so a LeafRank condition needs less evidence here than in one tree.
EVIDENCE = 6.0


class RankingForest(TableRanker):
    """Bagged LeafRank trees. A row's score is the mean training-set rank of its leaves, in (0, 1).

    A leaf's rank is the share of the tree's training rows in leaves whose labels rank lower on
    average, and half of its own.

    Parameters
    ----------
    n_estimators
        The number of trees.
    criterion, splitter, min_samples_leaf, leafrank_depth
        As in `CRank`. With "auc", `threshold` is as in `TreeRank`.
    n_jobs
        Threads for joblib. The model is the same for any number.
    max_depth
        The depth of each tree; None is 6.
    max_features
        The features tried for each condition: a count, a share, "sqrt", "log2" or None for all.
    max_samples
        The size of each tree's bootstrap sample, as a share of the rows.
    oob_score
        Whether to score each row by the trees that did not see it, as `oob_prediction_`, and
        measure those by the criterion, as `oob_score_`.
    """

    _trees: list[Tree]
    _leaf_ranks: list[Floats]
    oob_prediction_: Floats
    oob_score_: float
    _pools_rare_categories = True

    def __init__(
        self,
        n_estimators: int = 100,
        criterion: str = "iauc",
        n_jobs: int | None = None,
        *,
        max_depth: int | None = None,
        splitter: Any = "leafrank",
        leafrank_depth: int = 6,
        min_samples_leaf: int = 3,
        max_features: float | str | None = 0.4,
        max_samples: float = 1.0,
        threshold: Any = "median",
        oob_score: bool = True,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.criterion = criterion
        self.n_jobs = n_jobs
        self.max_depth = max_depth
        self.splitter = splitter
        self.leafrank_depth = leafrank_depth
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.max_samples = max_samples
        self.threshold = threshold
        self.oob_score = oob_score
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the trees. The table is sorted once, for all of them."""
        rows = self._training(X, y, sample_weight)
        check_count("n_estimators", self.n_estimators, 1)
        if not isinstance(self.max_samples, numbers.Real) or not 0 < self.max_samples <= 1:
            raise InputError(f"max_samples must be a share in (0, 1]; got {self.max_samples!r}.")
        labels, weights = targets(rows, y, self.criterion, self.threshold)
        params, categorical = self.get_params(deep=False), self._schema.categorical
        grower = make_grower(params, self.criterion, rows.X, categorical, DEFAULT_DEPTH, EVIDENCE)
        shared = (
            grower,
            presort(rows.X, labels),
            mid_ranks(labels, weights),
            weights,
            self.max_samples,
        )
        seeds = np.random.SeedSequence(draw_seed(self.random_state)).spawn(self.n_estimators)
        run = Parallel(self.n_jobs, prefer="threads", return_as="generator")
        trees, leaf_ranks, sums, votes = [], [], np.zeros(len(labels)), np.zeros(len(labels))
        for tree, own_ranks, unseen, ranks in run(delayed(_bag)(*shared, seed) for seed in seeds):
            trees.append(tree)
            leaf_ranks.append(own_ranks)
            sums[unseen] += ranks
            votes[unseen] += 1
        self._trees, self._leaf_ranks = trees, leaf_ranks
        for stale in ("oob_prediction_", "oob_score_"):
            self.__dict__.pop(stale, None)
        if self.oob_score:
            scores = np.divide(sums, votes, out=np.full(len(sums), np.nan), where=votes > 0)
            self.oob_score_ = _criterion(grower, labels, scores, rows.weights)
            self.oob_prediction_ = scores
            if rows.kept is not None:
                self.oob_prediction_ = np.full(len(rows.kept), np.nan)
                self.oob_prediction_[rows.kept] = scores
        self._fitted = True
        return self

    def predict(self, X: Any) -> Floats:
        """The mean, over the trees, of the share of training rows that rank below each row."""
        matrix = self._matrix(X)
        # Rows are shared out, not trees, so that each row's sum is taken in one order.
        parts = np.array_split(matrix, min(effective_n_jobs(self.n_jobs), len(matrix) // 500 + 1))
        run = Parallel(len(parts), prefer="threads")
        return np.concatenate(run(delayed(self._mean_rank)(part) for part in parts))

    def _mean_rank(self, X: Array) -> Floats:
        total = np.zeros(len(X))
        for tree, ranks in zip(self._trees, self._leaf_ranks, strict=True):
            total += ranks[tree.apply(X)]
        return total / len(self._trees)

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of the gains of all the trees."""
        check_is_fitted(self)
        return as_shares(
            np.sum([t.feature_gains(self.n_features_in_) for t in self._trees], axis=0)
        )


def _bag(
    grower: Grower,
    orders: Indices,
    label_ranks: Floats,
    weights: Floats,
    share: float,
    seed: np.random.SeedSequence,
) -> tuple[Tree, Floats, Array, Floats]:
    """A tree on a bootstrap sample, its leaves' ranks, and the unseen rows with theirs.

    Leaves are ranked by their labels, not by their place in the tree. That place can never undo
    an early split's mistake, which on large, clean tables costs about 0.01 of IAUC.
    """
    random, n = np.random.default_rng(seed), len(weights)
    counts = np.bincount(random.integers(n, size=max(1, round(share * n))), minlength=n)
    tree = grower.grow(restrict(orders, counts > 0), weights * counts, random)
    reached, leaves = tree.apply(grower.X), tree.leaves()
    mass, moment = (sum_by(reached, weights * counts * x)[leaves] for x in (1, label_ranks))
    ranks = np.zeros(len(tree.cells))
    ranks[leaves] = mid_ranks((moment / mass).round(12), mass)
    unseen = np.flatnonzero(counts == 0)
    return tree, ranks, unseen, ranks[reached[unseen]]


def _criterion(grower: Grower, labels: Array, scores: Floats, weights: Floats | None) -> float:
    scored = ~np.isnan(scores)
    if not scored.any():
        warn("Every tree saw every row, so oob_score_ is NaN.")
        return float("nan")
    sample = ranked(labels[scored], scores[scored], None if weights is None else weights[scored])
    return Statistic(grower.criterion).value(sample)
