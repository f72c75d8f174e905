"""Regression on the labels' ranks."""

from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from learners._base import check_targets
from learners._fitting import fit_model
from learners._wrapper import Wrapper
from rankeval._utils import Array, Floats
from rankeval.metrics import rank_within, rescaled


class RankTarget(Wrapper):
    """Fit any regressor to the labels' mid-ranks, scaled to (0, 1).

    The score that maximises IAUC is the expected rank of the label, which is what least squares
    then estimates. The fitted regressor is `regressor_`.

    >>> from sklearn.linear_model import LinearRegression
    >>> model = RankTarget(LinearRegression()).fit([[1], [2], [3], [4]], [1, 10, 100, 1e9])
    >>> model.predict([[1], [4]]).round(3)
    array([0.125, 0.875])
    """

    _inner = "regressor"

    def __init__(self, regressor: Any) -> None:
        self.regressor = regressor

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """With `groups`, labels are ranked inside each date or query, and only that is learnt."""
        labels, weights, codes = check_targets(self, X, y, sample_weight, groups)
        ranks = mid_ranks(labels, weights, codes)
        self.regressor_ = fit_model(clone(self.regressor), X, ranks, sample_weight=weights)
        self._adopt_columns(self.regressor_)
        return self

    def predict(self, X: Any) -> Any:
        """The estimated rank of each row's label."""
        check_is_fitted(self)
        return self.regressor_.predict(X)


def mid_ranks(labels: Array, weights: Floats | None, groups: Array | None = None) -> Floats:
    """Each row's share of its group's weight that has a lower label, and half of the equal."""
    codes = np.zeros(len(labels), np.int64) if groups is None else groups
    used = np.bincount(codes) > 0
    codes = (np.cumsum(used) - 1)[codes].astype(np.uint32)
    mass = np.ones(len(labels)) if weights is None else rescaled(weights)
    # Each group's weight sums to 1, so a light group loses no digits to a heavy one before it.
    mass = mass / np.bincount(codes, mass)[codes]
    starts = np.append(0, np.cumsum(np.bincount(codes))).astype(np.uint32)
    ranking, firsts = rank_within(np.ascontiguousarray(labels), codes, starts)
    levels = ranking.levels()
    edges = np.append(0, np.cumsum(np.bincount(levels, mass)))
    ranks: Floats = (edges[levels] + edges[levels + 1]) / 2 - edges[firsts[codes]]
    return ranks
