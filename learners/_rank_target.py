"""Regression on the labels' ranks."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from learners._base import check_targets
from learners._fitting import fit_model
from learners._wrapper import Wrapper
from rankeval._utils import Array, Estimator, Features, Floats, Ids
from rankeval.metrics import rank_within, rescaled


class RankTarget(Wrapper):
    """Fit any regressor to the labels' mid-ranks, scaled to (0, 1).

    The target of row i is the share of the weight on lower labels, plus half of the share on equal
    ones. Least squares then estimates the label's expected rank, which is the score that maximises
    IAUC.

    Parameters
    ----------
    regressor : estimator
        Any scikit-learn regressor or pipeline. It is cloned, and is given `X` unchanged.

    Attributes
    ----------
    regressor_ : estimator
        The fitted clone.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of str
        Their names, if `X` had names that were all text.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> model = RankTarget(LinearRegression()).fit([[1], [2], [3], [4]], [1, 10, 100, 1e9])
    >>> model.predict([[1], [4]]).round(3)
    array([0.125, 0.875])
    """

    _inner = "regressor"

    def __init__(self, regressor: Estimator) -> None:
        self.regressor = regressor

    def fit(
        self,
        X: Features,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: Ids | None = None,
    ) -> Self:
        """Rank the labels, and fit the regressor to the ranks.

        Parameters
        ----------
        X : object
            The features, in any form that the regressor takes.
        y : array-like of shape (n_samples,)
            The labels: finite numbers, or anything else with an order.
        sample_weight : array-like of shape (n_samples,), optional
            A non-negative weight for each row. It is an error if the regressor takes none.
        groups : array-like of shape (n_samples,), optional
            Each row's date or query. Labels are ranked inside each group, so that only the order
            within a group is learnt.

        Returns
        -------
        self
            The fitted estimator.
        """
        labels, weights, codes = check_targets(self, X, y, sample_weight, groups)
        ranks = mid_ranks(labels, weights, codes)
        self.regressor_ = fit_model(clone(self.regressor), X, ranks, sample_weight=weights)
        self._adopt_columns(self.regressor_)
        return self

    def predict(self, X: Features) -> Any:
        """Estimate the rank of each row's label.

        Parameters
        ----------
        X : object
            The features, in any form that the regressor takes.

        Returns
        -------
        ndarray of shape (n_samples,)
            The regressor's predictions.
        """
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
