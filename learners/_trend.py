"""A linear trend that no outlier can bend: ridge regression on the features' own ranks."""

import numpy as np
from sklearn.linear_model import Ridge, RidgeCV

from learners._design import Design
from rankeval._utils import Array, Floats

# A trend is settled long before this many rows, and one-hot columns are large.
_MOST_ROWS = 20_000
_KNOTS = 65


class Trend:
    """The columns and the penalty, which the folds of one fit share."""

    def __init__(self, X: Array, categorical: Array, target: Floats, weights: Floats) -> None:
        rows = _subsample(np.arange(len(X)))
        numeric = np.flatnonzero(~categorical).tolist()
        self._knots = {place: _knots(X[rows, place]) for place in numeric}
        self._design = Design(self._ranked(X[rows]), categorical, "scaled", weights[rows])
        search = RidgeCV(np.logspace(-1, 5, 13))
        self._alpha = search.fit(self._columns(X[rows]), target[rows], weights[rows]).alpha_

    def fit(self, X: Array, target: Floats, weights: Floats, rows: Array) -> Floats:
        """The coefficients for some of the rows, with the intercept last."""
        rows = _subsample(rows)
        model = Ridge(self._alpha).fit(self._columns(X[rows]), target[rows], weights[rows])
        return np.append(model.coef_, model.intercept_)

    def predict(self, X: Array, coefficients: Floats) -> Floats:
        """A row of estimated ranks for each row of coefficients."""
        # einsum adds in one order for every row, whatever the batch; BLAS does not.
        batches = np.split(X, range(_MOST_ROWS, len(X), _MOST_ROWS))
        slopes, intercepts = coefficients[:, :-1], coefficients[:, -1:]
        parts = [np.einsum("ij,kj->ki", self._columns(batch), slopes) for batch in batches]
        ranks: Floats = np.clip(np.concatenate(parts, axis=1) + intercepts, 0, 1)
        return ranks

    def _ranked(self, X: Array) -> Floats:
        ranked = X.astype(np.float64)
        for place, knots in self._knots.items():
            column = ranked[:, place]
            ranked[:, place] = np.where(np.isnan(column), np.nan, np.interp(column, *knots))
        return ranked

    def _columns(self, X: Array) -> Floats:
        return np.ascontiguousarray(self._design.transform(self._ranked(X)))


def _subsample(rows: Array) -> Array:
    if len(rows) <= _MOST_ROWS:
        return rows
    return np.random.default_rng(0).choice(rows, _MOST_ROWS, replace=False)


def _knots(column: Array) -> tuple[Floats, Floats]:
    """Some quantiles of a column, and their mid-ranks."""
    values = np.sort(column[np.isfinite(column)]).astype(np.float64)
    if not len(values):
        return np.zeros(1), np.zeros(1)
    knots = np.unique(values[np.linspace(0, len(values) - 1, _KNOTS).astype(np.int64)])
    places = np.searchsorted(values, knots, "left") + np.searchsorted(values, knots, "right")
    return knots, places / (2 * len(values))
