"""Encoded tables in the form that ordinary regressors need, learnt from the training rows only."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from rankeval.metrics._jit import Array, Floats

Encoding = Literal["scaled", "one-hot", "native"]
ENCODINGS = ("scaled", "one-hot", "native")

# Rarer categories than these many share one code. Histogram boosting takes at most 255.
_MOST_CATEGORIES = {"scaled": 64, "one-hot": 64, "native": 254}


class Design:
    """How to present a matrix from `Schema.encode`.

    "scaled": categories one-hot; numbers standardised, with the median and a flag for missing.
    "one-hot": the same, with numbers left on their own scale.
    "native": a data frame with categorical columns and NaN, for learners that handle both.
    Infinities become the extreme finite values of their column.
    """

    def __init__(self, X: Array, categorical: Array, encoding: Encoding) -> None:
        self.encoding = encoding
        self.common: dict[int, Floats] = {}
        self.numbers: dict[int, tuple[float, float, float, float, float, bool]] = {}
        for place, column in enumerate(X.T):
            finite = column[np.isfinite(column)].astype(np.float64)
            if categorical[place]:
                codes, counts = np.unique(finite, return_counts=True)
                top = np.argsort(-counts, kind="stable")[: _MOST_CATEGORIES[encoding]]
                self.common[place] = np.sort(codes[top])
                continue
            finite = finite if len(finite) else np.zeros(1)
            centre, spread = 0.0, 1.0
            if encoding == "scaled" and finite.min() < finite.max():
                centre, spread = finite.mean(), finite.std()
            ends, gaps = (finite.min(), finite.max()), bool(np.isnan(column).any())
            self.numbers[place] = (*ends, float(np.median(finite)), centre, spread, gaps)
        # Some boosters fail on a column with no value at all.
        self.blank = np.isnan(X).all(axis=0)

    def transform(self, X: Array) -> Any:
        if self.encoding == "native":
            return pd.DataFrame({f"x{k}": self._native(k, column) for k, column in enumerate(X.T)})
        return np.column_stack([self._dense(k, column) for k, column in enumerate(X.T)])

    def _bounded(self, place: int, column: Array) -> Floats:
        low, high = self.numbers[place][:2]
        bounded: Floats = np.nan_to_num(
            column.astype(np.float64), nan=np.nan, neginf=low, posinf=high
        )
        return bounded

    def _native(self, place: int, column: Array) -> Any:
        if self.blank[place]:
            return np.zeros(len(column))
        if place in self.numbers:
            return self._bounded(place, column)
        common = self.common[place]
        codes = np.where(np.isin(column, common), np.searchsorted(common, column), len(common))
        return pd.Categorical.from_codes(
            np.where(np.isnan(column), -1, codes), range(len(common) + 1)
        )

    def _dense(self, place: int, column: Array) -> Array:
        missing = np.isnan(column)
        if place in self.common:
            return np.column_stack([column[:, None] == self.common[place], missing]).astype(float)
        median, centre, spread, gaps = self.numbers[place][2:]
        values = (np.where(missing, median, self._bounded(place, column)) - centre) / spread
        return np.column_stack([values, missing]) if gaps else values
