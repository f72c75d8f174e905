"""Boosting on label ranks, stopped early on held-out rows and averaged over folds."""

import functools
import itertools
from contextlib import AbstractContextManager, nullcontext
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import GroupKFold, KFold
from threadpoolctl import ThreadpoolController

from learners._base import Seed, TableRanker, draw_seed
from learners._design import Design
from learners._labels import averaging_one, mid_ranks
from learners._trend import Trend
from rankeval._utils import Array, Features, Floats, Ids, check_count
from rankeval.exceptions import InputError
from rankeval.metrics import Target

# Trees are poor at smooth slopes, so boosting starts from a share of a linear trend. Each
# fold takes its own share, which makes their errors differ.
_TREND_SHARES = (0.2, 0.9)
# Past this many rows, averaging adds little, and costs most.
_MANY_ROWS = 50_000
_MANY_VALUES = 300_000


class RankBooster(TableRanker):
    """Gradient boosting on the labels' ranks: the learner to pick when only accuracy counts.

    One booster is trained for each cross-validation fold. It starts from a share of a linear trend,
    fits the labels' mid-ranks with scikit-learn's histogram boosting, and stops when the loss on
    its held-out rows stops falling. The score is (1 − b) · boosted + b · trend, averaged over the
    folds, where b in [0, 1] gives the least squared error on the held-out rows.

    Parameters
    ----------
    learning_rate : float, default=0.08
        The factor by which each new tree is shrunk.
    max_iter : int, default=1000
        The most trees in one booster.
    max_leaf_nodes : int, optional
        The most leaves in a tree. The default grows with the table, from 4 at 200 rows to 70 at a
        million.
    max_features : float, default=0.4
        The share of the features that is tried at each split.
    n_folds : int, optional
        The number of folds, and so of boosters. The default is five. Past 50,000 rows, the default
        is to train two boosters, each on 90% of the rows.
    random_state : int or RandomState, optional
        Seeds the folds and the choice of features.

    Attributes
    ----------
    n_iter_ : int
        The number of trees in the longest booster.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of str
        Their names, if `X` had names that were all text.

    Examples
    --------
    >>> X, y = [[x] for x in range(40)], [2**x for x in range(40)]
    >>> booster = RankBooster(max_iter=10, random_state=0).fit(X, y)
    >>> booster.predict([[4], [20], [35]]).round(1)
    array([0.1, 0.5, 0.9])
    """

    def __init__(
        self,
        *,
        learning_rate: float = 0.08,
        max_iter: int = 1000,
        max_leaf_nodes: int | None = None,
        max_features: float = 0.4,
        n_folds: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.max_leaf_nodes = max_leaf_nodes
        self.max_features = max_features
        self.n_folds = n_folds
        self.random_state = random_state

    def fit(
        self,
        X: Features,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: Ids | None = None,
    ) -> Self:
        """Train the boosters.

        Parameters
        ----------
        X : array or data frame of shape (n_samples, n_features)
            The features. A pandas or Polars frame may hold text, dates and missing values.
        y : array-like of shape (n_samples,)
            The labels: finite numbers, or anything else with an order.
        sample_weight : array-like of shape (n_samples,), optional
            A non-negative weight for each row. A row of weight 0 is left out.
        groups : array-like of shape (n_samples,), optional
            Each row's date or query. Labels are ranked inside each group, so that only the order
            within a group is learnt. Whole groups are held out, unless they are fewer than the
            folds.

        Returns
        -------
        self
            The fitted estimator.
        """
        matrix, target = self._training(X, y, sample_weight, groups)
        seed = draw_seed(self.random_state)
        folds = self._folds(target, seed)
        ranks, weights = mid_ranks(target), averaging_one(target)
        self._trend = trend = Trend(matrix, self._schema.categorical, ranks, weights)
        self._slopes = np.array([trend.fit(matrix, ranks, weights, seen) for seen, _ in folds])
        self._design = Design(matrix, self._schema.categorical, "native", weights)
        self._shares = np.linspace(*_TREND_SHARES, len(folds))
        table, trends = self._design.transform(matrix), trend.predict(matrix, self._slopes)
        self._boosters, unseen = [], []
        for fold, (seen, held) in enumerate(folds):
            rest = ranks - self._shares[fold] * trends[fold]
            booster = self._booster(len(target), (seed + fold) % 2**31)
            # Weights make the binning slower, so they are passed only if there are any.
            own = (None, None) if target.weights is None else (weights[seen], weights[held])
            held_out = {"X_val": table.iloc[held], "y_val": rest[held], "sample_weight_val": own[1]}
            with _threads_for(matrix):
                booster.fit(_filled(table.iloc[seen]), rest[seen], own[0], **held_out)
                errors = rest[held] - booster.predict(held_out["X_val"])
            self._boosters.append(booster)
            unseen.append([errors, ranks[held] - trends[fold, held], weights[held]])
        self._blend = _best_blend(*np.concatenate(unseen, axis=1))
        self.n_iter_ = max(booster.n_iter_ for booster in self._boosters)
        self._fitted = True
        return self

    def _folds(self, target: Target, seed: int) -> list[tuple[Array, Array]]:
        n = len(target)
        if n < 2:
            raise InputError("RankBooster needs rows to hold out, but has 1 sample.")
        folds, used = (5, 5) if n <= _MANY_ROWS else (10, 2)
        if self.n_folds is not None:
            folds = used = check_count("n_folds", self.n_folds, 2)
        if target.groups is not None and np.count_nonzero(target.groups.sizes()) >= folds:
            splitter = GroupKFold(folds, shuffle=True, random_state=seed)
            splits = splitter.split(target.labels, groups=target.groups.codes)
        else:
            splits = KFold(min(folds, n), shuffle=True, random_state=seed).split(target.labels)
        return list(itertools.islice(splits, used))

    def _booster(self, n: int, seed: int) -> HistGradientBoostingRegressor:
        leaves = int(np.clip(0.7 * n ** (1 / 3), 4, 127))
        return HistGradientBoostingRegressor(
            learning_rate=self.learning_rate,
            max_iter=self.max_iter,
            max_leaf_nodes=leaves if self.max_leaf_nodes is None else self.max_leaf_nodes,
            max_features=self.max_features,
            min_samples_leaf=int(np.clip(n // 40, 2, 10)),
            l2_regularization=10.0,
            early_stopping=True,
            # A callable would predict from scratch in every round.
            scoring="loss",
            n_iter_no_change=20,
            random_state=seed,
        )

    def predict(self, X: Features) -> Floats:
        """Estimate the rank of each row's label.

        Parameters
        ----------
        X : array or data frame of shape (n_samples, n_features)
            Rows with the same columns as in `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            Ranks as shares of the training rows. They can fall a little outside (0, 1).
        """
        matrix = self._matrix(X)
        table, scores = self._design.transform(matrix), np.zeros(len(matrix))
        trends = self._trend.predict(matrix, self._slopes)
        with _threads_for(matrix):
            for trend, share, booster in zip(trends, self._shares, self._boosters, strict=True):
                boosted = share * trend + booster.predict(table)
                scores += boosted + self._blend * (trend - boosted)
        return scores / len(self._boosters)


def _filled(table: pd.DataFrame) -> pd.DataFrame:
    """Boosting fails on a column of numbers that has no value in this fold. It ignores zeros."""
    blank = [name for name in table.select_dtypes(float).columns if table[name].isna().all()]
    return table.assign(**dict.fromkeys(blank, 0.0))


def _best_blend(boosted: Floats, linear: Floats, weights: Floats) -> float:
    """The trend's share in the mix of the two with the least held-out error, from their errors."""
    gap = boosted - linear
    size = float((weights * gap * gap).sum())
    return float(np.clip((weights * gap * boosted).sum() / size, 0, 1)) if size else 0.0


def _threads_for(X: Array) -> AbstractContextManager[object]:
    """One thread for a small table. More gain nothing there, and crawl on a busy machine."""
    return nullcontext() if X.size > _MANY_VALUES else _thread_pools().limit(limits=1)


@functools.cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")
