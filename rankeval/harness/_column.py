"""A raw column, entered as a learner."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from rankeval._utils import did_you_mean
from rankeval.exceptions import InputError
from rankeval.harness._dataset import reverse
from rankeval.metrics import as_ordered


class Column(BaseEstimator):
    """Score each row by one of its features, to see whether learning beats that feature.

    ``name`` is a column of a data frame, or a position in an array. The direction is never
    learned: pass ``lower_is_better=True`` if low values should rank first. In a list of
    learners, write ``"column:NAME"``, or ``"column:-NAME"`` for the reverse order.

    >>> Column(1, lower_is_better=True).predict([[5, 1.0], [6, 2.0]]).tolist()
    [-1.0, -2.0]
    """

    def __init__(self, name: str | int, lower_is_better: bool = False) -> None:
        self.name = name
        self.lower_is_better = lower_is_better

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Check that the column exists. There is nothing to learn."""
        self._pick(X)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The column's values, as numbers in the same order."""
        values, missing = as_ordered(self._pick(X), f"Column {self.name!r}")
        if missing is not None and missing.any():
            raise InputError(
                f"Column {self.name!r} is missing in {missing.sum()} of {len(missing)} rows, which "
                "cannot be ranked. Fill those cells, or drop the rows for every learner."
            )
        return reverse(values) if self.lower_is_better else np.array(values)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def _pick(self, X: Any) -> Any:
        if hasattr(X, "columns"):
            named = {str(column): column for column in X.columns}
            if str(self.name) not in named:
                raise InputError(
                    f"There is no feature {self.name!r}.{did_you_mean(self.name, named)} Columns "
                    "used for split_by, time, within or weights are not features."
                )
            return X[named[str(self.name)]]
        sparse = hasattr(X, "tocsr")
        table: Any = X.tocsr() if sparse else np.asarray(X)
        if not str(self.name).isdecimal() or int(self.name) >= table.shape[1]:
            raise InputError(
                f"X is an array, so a column is a position from 0 to {table.shape[1] - 1}; "
                f"got {self.name!r}."
            )
        column = table[:, [int(self.name)]]
        return (column.toarray() if sparse else column)[:, 0]
