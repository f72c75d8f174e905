"""Encoded tables in the form that ordinary regressors need, learnt from the training rows only."""

from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from rankeval._utils import Array, Floats
from rankeval.metrics import sum_by

Encoding = Literal["scaled", "one-hot", "native"]

# Categories rarer than these many share one code. Histogram boosting takes at most 255.
_MOST_CATEGORIES = {"scaled": 128, "one-hot": 128, "native": 253}


class Numbers(NamedTuple):
    """What the training rows say of one numeric column."""

    low: float
    high: float
    median: float
    centre: float
    spread: float
    has_gaps: bool

    @classmethod
    def of(cls, column: Array, weights: Floats, scaled: bool) -> "Numbers":
        finite = np.isfinite(column)
        if not finite.any():
            return cls(0.0, 0.0, 0.0, 0.0, 1.0, True)
        values, mass = column[finite].astype(np.float64), weights[finite]
        low, high = values.min(), values.max()
        median = np.quantile(values, 0.5, weights=mass, method="inverted_cdf")
        centre, spread = 0.0, 1.0
        if abs(median) > high - low:
            # scikit-learn's trees round to float32, which holds a date only to two minutes.
            centre = float(median)
        if scaled:
            centre = np.average(values, weights=mass) if low < high else low
            spread = np.sqrt(np.average((values - centre) ** 2, weights=mass)) or 1.0
        return cls(low, high, float(median), centre, spread, bool(np.isnan(column).any()))

    def bounded(self, column: Array) -> Floats:
        floats = column.astype(np.float64)
        return np.nan_to_num(floats, copy=False, nan=np.nan, neginf=self.low, posinf=self.high)

    def native(self, column: Array) -> Floats:
        values = self.bounded(column)
        # Some boosters fail on a column that had no value at all, so a constant one is filled.
        return values if self.low < self.high else np.where(np.isnan(values), 1.0, 0.0)

    def dense(self, column: Array) -> Array:
        missing = np.isnan(column)
        values = (np.where(missing, self.median, self.bounded(column)) - self.centre) / self.spread
        return np.column_stack([values, missing]) if self.has_gaps else values


class Categories(NamedTuple):
    """The codes of one column's commonest categories."""

    common: Floats

    @classmethod
    def of(cls, column: Array, weights: Floats, most: int) -> "Categories":
        present = ~np.isnan(column)
        mass = sum_by(column[present].astype(np.int64), weights[present])
        top = np.argsort(-mass, kind="stable")[: min(most, np.count_nonzero(mass))]
        return cls(np.sort(top).astype(np.float64))

    def native(self, column: Array) -> "pd.Categorical[int]":
        rare = len(self.common)
        codes = np.where(np.isin(column, self.common), np.searchsorted(self.common, column), rare)
        return pd.Categorical.from_codes(
            np.where(np.isnan(column), -1, codes), pd.RangeIndex(rare + 1)
        )

    def dense(self, column: Array) -> Array:
        return np.column_stack([column[:, None] == self.common, np.isnan(column)]).astype(float)


class Design:
    """How to present a matrix from `Schema.encode`.

    "scaled": categories one-hot; numbers standardised, with the median and a flag for missing.
    "one-hot": the same, with numbers not stretched.
    "native": a data frame with categorical columns and NaN, for learners that handle both.
    Infinities become the extreme finite values of their column.
    """

    def __init__(
        self, X: Array, categorical: Array, encoding: Encoding, weights: Floats | None = None
    ) -> None:
        mass = np.ones(len(X)) if weights is None else weights
        self.encoding = encoding
        self.columns = [
            Categories.of(column, mass, _MOST_CATEGORIES[encoding])
            if is_category
            else Numbers.of(column, mass, encoding == "scaled")
            for column, is_category in zip(X.T, categorical, strict=True)
        ]

    def transform(self, X: Array) -> Any:
        pairs = list(zip(self.columns, X.T, strict=True))
        if self.encoding == "native":
            return pd.DataFrame({f"x{k}": own.native(x) for k, (own, x) in enumerate(pairs)})
        return np.column_stack([own.dense(x) for own, x in pairs])
