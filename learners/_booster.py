"""Boosting on label ranks, stopped early on held-out rows and averaged over folds."""

from typing import Any, Self

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import KFold

from learners._base import TableRanker, draw_seed
from learners._design import Design
from learners._rank_target import mid_ranks
from rankeval.metrics._jit import Floats


class RankBooster(TableRanker):
    """Histogram boosting on the labels' ranks."""

    def __init__(
        self, *, learning_rate: float = 0.1, max_leaf_nodes: int = 16, random_state: Any = None
    ) -> None:
        self.learning_rate = learning_rate
        self.max_leaf_nodes = max_leaf_nodes
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        rows = self._training(X, y, sample_weight, groups)
        ranks = mid_ranks(rows.labels, rows.weights, rows.groups)
        weights = np.ones(len(ranks)) if rows.weights is None else rows.weights
        self._design = Design(rows.X, self._schema.categorical, "native")
        table, seed = self._design.transform(rows.X), draw_seed(self.random_state)
        self.boosters_ = [
            HistGradientBoostingRegressor(
                **{**self.get_params(), "random_state": seed}, max_iter=1000, early_stopping=True
            ).fit(
                table.iloc[seen],
                ranks[seen],
                weights[seen],
                X_val=table.iloc[held],
                y_val=ranks[held],
                sample_weight_val=weights[held],
            )
            for seen, held in KFold(5, shuffle=True, random_state=seed).split(ranks)
        ]
        return self

    def predict(self, X: Any) -> Floats:
        matrix = self._matrix(X)
        table = self._design.transform(matrix)
        scores: Floats = np.mean([booster.predict(table) for booster in self.boosters_], axis=0)
        return scores
