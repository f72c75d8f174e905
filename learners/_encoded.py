"""Any regressor, on tables with text and missing values."""

from typing import Any, Self

from sklearn.base import clone

from learners._base import TableRanker, averaging_one
from learners._design import ENCODINGS, Design, Encoding
from learners._fitting import Wrapping, fit_model
from rankeval._utils import check_choice


class Encoded(Wrapping, TableRanker):
    """Give a regressor text, dates and missing values, encoded by the training rows alone.

    `encoding` is "scaled" (one-hot categories, standardised numbers, medians for gaps), "one-hot"
    (the same, unscaled) or "native" (pandas categories and NaN). The fitted one is `regressor_`.
    """

    _inner = "regressor"

    def __init__(self, regressor: Any, encoding: Encoding = "scaled") -> None:
        self.regressor = regressor
        self.encoding = encoding

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        check_choice("encoding", self.encoding, ENCODINGS)
        rows = self._training(X, y, sample_weight)
        self._design = Design(rows.X, self._schema.categorical, self.encoding, rows.weights)
        table, labels = self._design.transform(rows.X), rows.labels.astype(float)
        weights = None if rows.weights is None else averaging_one(rows.weights)
        self.regressor_ = fit_model(clone(self.regressor), table, labels, sample_weight=weights)
        self._fitted = True
        return self

    def predict(self, X: Any) -> Any:
        matrix = self._matrix(X)
        return self.regressor_.predict(self._design.transform(matrix))
