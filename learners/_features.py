"""Tables with text, dates and missing values as one float matrix, by what the fit saw."""

import numbers
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array, validate_data

from rankeval.metrics._columns import library
from rankeval.metrics._errors import InputError
from rankeval.metrics._jit import Array, Floats

Kind = Literal["number", "date", "category", "ordered"]
Category = str | int | float | bool

_NUMBERS = ("floating", "integer", "mixed-integer-float", "decimal", "boolean", "empty")
_DATES = ("datetime64", "datetime", "date", "period")


@dataclass(frozen=True)
class Feature:
    """One column. Dates become seconds since 1970 (UTC), and categories their place in the list.

    An unseen category takes the place after the last, or is missing if they have an order.
    """

    name: str
    kind: Kind = "number"
    categories: tuple[Category, ...] = ()
    has_gaps: bool = False

    @classmethod
    def of(cls, name: str, column: Any) -> "Feature":
        gaps = column.isna()
        if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
            return cls(name, "ordered", tuple(map(_plain, column.cat.categories)), bool(gaps.any()))
        found = pd.api.types.infer_dtype(column)
        if column.dtype.kind == "c" or found == "complex":
            raise InputError(f"Complex data not supported: column {name!r} has no order.")
        if column.dtype.kind in "biufm" or found in (*_NUMBERS, "timedelta") or gaps.all():
            return cls(name, "number", (), bool(gaps.any()))
        if column.dtype.kind == "M" or found in _DATES:
            return cls(name, "date", (), bool(gaps.any()))
        seen = sorted(
            set(map(_plain, _distinct(column, name)[1])), key=lambda c: (isinstance(c, str), c)
        )
        return cls(name, "category", tuple(seen), bool(gaps.any()))

    def encode(self, column: Any) -> Floats:
        if self.kind in ("category", "ordered"):
            codes, distinct = _distinct(column, self.name)
            was_text = all(isinstance(category, str) for category in self.categories)
            if was_text and column.dtype.kind in "biuf" and len(distinct):
                raise InputError(
                    f"Column {self.name!r} held text in the fit, but now holds numbers, such as "
                    f"{distinct[0]}, which match none of its categories. Read it as text."
                )
            places = {category: place for place, category in enumerate(self.categories)}
            unseen = len(places) if self.kind == "category" else np.nan
            found = [places.get(_plain(value), unseen) for value in distinct]
            encoded: Floats = np.array([*found, np.nan], np.float64)[codes]
            return encoded
        if column.dtype.kind not in "biuf" and column.isna().all():
            return np.full(len(column), np.nan)
        try:
            numbers_ = _seconds(column) if self.kind == "date" else _numbers(column)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"Column {self.name!r} held {self.kind}s in the fit, but does not now: {error}"
            ) from error
        return np.asarray(numbers_.to_numpy(np.float64, na_value=np.nan))


def _plain(value: Any) -> Category:
    """A category as a value that JSON keeps."""
    value = value.item() if isinstance(value, np.number | np.bool_) else value
    keeps = isinstance(value, str | int) or (isinstance(value, float) and np.isfinite(value))
    return value if keeps else str(value)


def _distinct(column: Any, name: str) -> tuple[Array, Any]:
    try:
        codes, distinct = column.factorize()
    except TypeError as error:
        raise InputError(f"Column {name!r} must hold numbers, dates or text: {error}.") from error
    return codes, distinct


def _numbers(column: Any) -> Any:
    if column.dtype.kind in "biuf":
        return column
    found = pd.api.types.infer_dtype(column)
    if column.dtype.kind == "m" or found == "timedelta":
        return pd.to_timedelta(column) / pd.Timedelta(seconds=1)
    values = column.astype(object)
    for value in values.dropna():
        if not isinstance(value, numbers.Number | np.bool_):
            raise ValueError(f"it holds {value!r}.")
    return values.where(values.notna(), np.nan)


def _seconds(column: Any) -> Any:
    if column.dtype.kind in "biuf":
        raise ValueError("it holds numbers.")
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    moments = pd.to_datetime(column, utc=True, format="ISO8601").dt.as_unit("us")
    return (moments - pd.Timestamp(0, tz="UTC").as_unit("us")) / pd.Timedelta(seconds=1)


@dataclass(frozen=True)
class Schema:
    """The columns that a model was fitted on."""

    features: tuple[Feature, ...]

    @property
    def categorical(self) -> Array:
        return np.array([feature.kind == "category" for feature in self.features])

    @classmethod
    def of(cls, table: Any) -> "Schema":
        """From the output of `as_table`."""
        if isinstance(table, np.ndarray):
            gaps = np.isnan(table.min(axis=0)).tolist()
            return cls(tuple(Feature(f"x{k}", has_gaps=gap) for k, gap in enumerate(gaps)))
        names = [name if isinstance(name, str) else f"x{name}" for name in table.columns]
        return cls(tuple(Feature.of(name, table.iloc[:, k]) for k, name in enumerate(names)))

    def encode(self, table: Any) -> Array:
        """A read-only matrix in row order, which kernels need compile only once."""
        if isinstance(table, np.ndarray) and all(f.kind == "number" for f in self.features):
            matrix = np.ascontiguousarray(table).view()
        else:
            frame = pd.DataFrame(table, copy=False)
            matrix = np.empty(frame.shape)
            for place, feature in enumerate(self.features):
                matrix[:, place] = feature.encode(frame.iloc[:, place])
        matrix.setflags(write=False)
        return matrix


def as_table(estimator: Any, X: Any, *, reset: bool) -> Any:
    """X as a float array or a pandas frame, with its columns recorded or checked."""
    if library(X) in ("polars", "pyarrow") and hasattr(X, "columns"):
        X = X.to_pandas()
    elif not isinstance(X, pd.DataFrame) and _holds_text(X):
        X = pd.DataFrame(np.asarray(X, dtype=object))
    if not isinstance(X, pd.DataFrame):
        floats = check_array(
            X, dtype=[np.float64, np.float32], ensure_all_finite=False, estimator=estimator
        )
        return validate_data(estimator, floats, reset=reset, skip_check_array=True)
    if not X.size:
        raise InputError(f"X has shape {X.shape}. It needs at least one row and one column.")
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    plain = all(isinstance(dtype, np.dtype) and dtype == np.float64 for dtype in X.dtypes)
    return X.to_numpy() if plain and not reset else X


def _holds_text(X: Any) -> bool:
    if not isinstance(X, np.ndarray | list | tuple):
        return False
    if isinstance(X, np.ndarray) and X.dtype.kind not in "OUST":
        return False
    cells = np.asarray(X, dtype=object)
    return cells.ndim == 2 and any(isinstance(cell, str) for cell in cells.flat)
