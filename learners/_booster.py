"""Boosting on label ranks, stopped early on held-out rows and averaged over folds."""

import contextlib
import functools
import itertools
from typing import Any, Self

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import GroupKFold, KFold
from threadpoolctl import ThreadpoolController

from learners._base import TableRanker, Training, averaging_one, draw_seed
from learners._design import Design
from learners._rank_target import mid_ranks
from learners._trend import Trend
from rankeval._utils import Array, Floats, check_count
from rankeval.exceptions import InputError

# Trees are poor at smooth slopes, so boosting starts from a share of a linear trend. Each
# fold takes its own share, which makes their errors differ.
_TREND_SHARES = (0.2, 0.9)
# Past this many rows, averaging adds little, and costs most.
_MANY_ROWS = 50_000
_MANY_CELLS = 300_000


class RankBooster(TableRanker):
    """The learner to pick when only accuracy counts. It predicts the label's rank, near (0, 1).

    On each of `n_folds` folds, scikit-learn's histogram boosting starts from a linear trend, fits
    the labels' ranks, and stops when the held-out loss does. The folds' models are averaged,
    and blended with the trend alone as far as that lowers the held-out error.

    Parameters
    ----------
    learning_rate, max_iter, max_features
        As in `HistGradientBoostingRegressor`.
    max_leaf_nodes
        The same; None grows with the table, from 4 at 200 rows to 70 at a million.
    n_folds
        The number of boosters. None is five folds or, past 50,000 rows, two of ten.
    """

    def __init__(
        self,
        *,
        learning_rate: float = 0.08,
        max_iter: int = 1000,
        max_leaf_nodes: int | None = None,
        max_features: float = 0.4,
        n_folds: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.max_leaf_nodes = max_leaf_nodes
        self.max_features = max_features
        self.n_folds = n_folds
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """With `groups`, learn the order inside each date or query, and hold out whole groups."""
        rows = self._training(X, y, sample_weight, groups)
        n, categorical = len(rows.labels), self._schema.categorical
        seed = draw_seed(self.random_state)
        folds = self._folds(rows, seed)
        ranks = mid_ranks(rows.labels, rows.weights, rows.groups)
        weights = np.ones(n) if rows.weights is None else averaging_one(rows.weights)
        self._trend = Trend(rows.X, categorical, ranks, weights)
        self._slopes = np.array(
            [self._trend.fit(rows.X, ranks, weights, seen) for seen, _ in folds]
        )
        self._design = Design(rows.X, categorical, "native", weights)
        self._shares = np.linspace(*_TREND_SHARES, len(folds))
        table, trends = self._design.transform(rows.X), self._trend.predict(rows.X, self._slopes)
        self._boosters, unseen = [], []
        for fold, (seen, held) in enumerate(folds):
            rest = ranks - self._shares[fold] * trends[fold]
            booster = self._booster(n, (seed + fold) % 2**31)
            # Weights make the binning slower, so they are passed only if there are any.
            own = (None, None) if rows.weights is None else (weights[seen], weights[held])
            held_out = {"X_val": table.iloc[held], "y_val": rest[held], "sample_weight_val": own[1]}
            with _threads_for(rows.X):
                self._boosters.append(
                    booster.fit(_filled(table.iloc[seen]), rest[seen], own[0], **held_out)
                )
                errors = rest[held] - booster.predict(held_out["X_val"])
            unseen.append([errors, ranks[held] - trends[fold, held], weights[held]])
        self._blend = _best_blend(*np.concatenate(unseen, axis=1))
        self.n_iter_ = max(booster.n_iter_ for booster in self._boosters)
        self._fitted = True
        return self

    def _folds(self, rows: Training, seed: int) -> list[tuple[Array, Array]]:
        n = len(rows.labels)
        if n < 2:
            raise InputError("RankBooster needs rows to hold out, but has 1 sample.")
        folds, used = (5, 5) if n <= _MANY_ROWS else (10, 2)
        if self.n_folds is not None:
            check_count("n_folds", self.n_folds, 2)
            folds = used = self.n_folds
        whole_groups = rows.groups is not None and len(np.unique(rows.groups)) >= folds
        splitter = (GroupKFold if whole_groups else KFold)(
            min(folds, n), shuffle=True, random_state=seed
        )
        splits = splitter.split(rows.labels, groups=rows.groups if whole_groups else None)
        return list(itertools.islice(splits, used))

    def _booster(self, n: int, seed: int) -> Any:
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

    def predict(self, X: Any) -> Floats:
        """The estimated rank of each row's label."""
        matrix = self._matrix(X)
        table, scores = self._design.transform(matrix), np.zeros(len(matrix))
        trends = self._trend.predict(matrix, self._slopes)
        with _threads_for(matrix):
            for trend, share, booster in zip(trends, self._shares, self._boosters, strict=True):
                boosted = share * trend + booster.predict(table)
                scores += boosted + self._blend * (trend - boosted)
        return scores / len(self._boosters)


def _filled(table: Any) -> Any:
    """Boosting fails on a column of numbers that has no value in this fold. It ignores zeros."""
    blank = [
        name for name, column in table.items() if column.dtype.kind == "f" and column.isna().all()
    ]
    return table.assign(**dict.fromkeys(blank, 0.0))


def _best_blend(boosted: Floats, linear: Floats, weights: Floats) -> float:
    """The trend's share in the mix of the two with the least held-out error, from their errors."""
    gap = boosted - linear
    size = float((weights * gap * gap).sum())
    return float(np.clip((weights * gap * boosted).sum() / size, 0, 1)) if size else 0.0


def _threads_for(X: Array) -> contextlib.AbstractContextManager[Any]:
    """One thread for a small table. More gain nothing there, and crawl on a busy machine."""
    if X.size > _MANY_CELLS:
        return contextlib.nullcontext()
    limit: contextlib.AbstractContextManager[Any] = _thread_pools().limit(limits=1)
    return limit


@functools.cache
def _thread_pools() -> Any:
    return ThreadpoolController().select(user_api="openmp")
