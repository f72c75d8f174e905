"""Any regressor, on tables with text and missing values."""

from typing import Any, Self, get_args

from numpy.typing import ArrayLike
from sklearn.base import clone

from learners._base import TableRanker
from learners._design import Design, Encoding
from learners._fitting import Wrapping, fit_model, passed_on
from learners._labels import averaging_one
from rankeval._utils import Estimator, Features, Ids, check_choice


class Encoded(Wrapping, TableRanker):
    """Let any regressor take text, dates and missing values.

    The encoding is learnt from the training rows alone. Dates become seconds, and infinities become
    the extreme finite values of their column.

    Parameters
    ----------
    regressor : estimator
        Any scikit-learn regressor or pipeline. It is cloned.
    encoding : {"scaled", "one-hot", "native"}, default="scaled"
        "scaled" makes a column for each category, standardises numbers, and replaces a missing
        number by the median and a flag. "one-hot" does the same without standardising. "native"
        gives the regressor a pandas frame with categorical columns and NaN.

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
    >>> model = Encoded(LinearRegression()).fit([["red"], ["blue"], ["red"]], [1, 5, 3])
    >>> model.predict([["blue"], ["red"]]).round(3)
    array([5., 2.])
    """

    _inner = "regressor"

    def __init__(self, regressor: Estimator, encoding: Encoding = "scaled") -> None:
        self.regressor = regressor
        self.encoding = encoding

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
        """Learn the encoding, and fit the regressor to the encoded table.

        Parameters
        ----------
        X : array or data frame of shape (n_samples, n_features)
            The features. A pandas or Polars frame may hold text, dates and missing values.
        y : array-like of shape (n_samples,)
            The labels: finite numbers, or anything else with an order.
        sample_weight : array-like of shape (n_samples,), optional
            A non-negative weight for each row. A row of weight 0 is left out. The weights are
            scaled to average 1. It is an error if the regressor takes none.
        groups : array-like of shape (n_samples,), optional
            Each row's date or query, for a regressor that learns the order inside groups. With
            any other there is a warning: wrap this estimator in `RankTarget`.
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
        check_choice("encoding", self.encoding, get_args(Encoding))
        self._warn_unless_grouped(groups)
        matrix, target = self._training(X, y, sample_weight, groups, split_by, time, gap)
        self._design = Design(matrix, self._schema.categorical, self.encoding, target.weights)
        table, labels = self._design.transform(matrix), target.labels.astype(float)
        roles = passed_on(self.regressor, target)
        if target.weights is not None:
            roles["sample_weight"] = averaging_one(target)
        self.regressor_ = fit_model(clone(self.regressor), table, labels, **roles)
        self._fitted = True
        return self

    def predict(self, X: Features) -> Any:
        """Encode the rows, and predict their labels.

        Parameters
        ----------
        X : array or data frame of shape (n_samples, n_features)
            Rows with the same columns as in `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            The regressor's predictions.
        """
        matrix = self._matrix(X)
        return self.regressor_.predict(self._design.transform(matrix))
