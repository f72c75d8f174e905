"""Regression on the labels' ranks."""

from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from learners._base import Wrapper
from learners._fitting import fit_model, passed_on
from learners._labels import check_target, mid_ranks
from rankeval._utils import Estimator, Features, Ids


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

    _inner, _uses = "regressor", ("groups",)
    accepts_censored = True

    def __init__(self, regressor: Estimator) -> None:
        self.regressor = regressor

    def fit(
        self,
        X: Features,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: Ids | None = None,
        *,
        split_by: Ids | None = None,
        time: ArrayLike | None = None,
        gap: int = 0,
    ) -> Self:
        """Rank the labels, and fit the regressor to the ranks.

        Parameters
        ----------
        X : object
            The features, in any form that the regressor takes.
        y : array-like of shape (n_samples,)
            The labels: finite numbers, or anything else with an order. A limit among
            `rankeval.Censored` labels gets its expected rank.
        sample_weight : array-like of shape (n_samples,), optional
            A non-negative weight for each row. It is an error if the regressor takes none.
        groups : array-like of shape (n_samples,), optional
            Each row's date or query. Labels are ranked inside each group, so that only the order
            within a group is learnt.
        split_by : array-like of shape (n_samples,), optional
            Each row's entity, such as a patient. Whatever holds rows out keeps an entity whole.
        time : array-like of shape (n_samples,), optional
            Each row's date. Whatever holds rows out then holds out blocks of dates.
        gap : int, default=0
            How many distinct dates to leave between held-out rows and training rows.

        Returns
        -------
        self
            The fitted estimator.
        """
        target = check_target(X, y, sample_weight, groups, split_by, time, gap)
        roles = passed_on(self.regressor, target)
        self.regressor_ = fit_model(clone(self.regressor), X, mid_ranks(target), **roles)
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
