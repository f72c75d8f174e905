"""A data set as the user describes it, and the checked arrays that the harness works on."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from rankeval import datasets as built_in
from rankeval._utils import check_count, did_you_mean
from rankeval.exceptions import InputError, warn
from rankeval.metrics import as_floats_if_exact, as_ordered, reversed_order

Rows = NDArray[np.intp]
ROLES = ("split_by", "time", "within", "weights")


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Features, a label, and what a fair split of them must respect.

    ``split_by``, ``time``, ``within`` and ``weights`` are each an array with a value per row, or
    the name of a column of ``X``, which is then not a feature.

    Parameters
    ----------
    X
        A data frame (text and missing values are allowed), an array or a sparse matrix.
    y
        The label: an array, or the name of a column of ``X``.
    split_by
        Rows with the same value stay on one side of every split.
    time
        Dates or numbers. Every split then trains on the past and tests on the future.
    gap
        How many distinct values of ``time`` to leave out between training and test rows.
        Required with ``time``; 0 is allowed.
    within
        Metrics are taken inside each of these groups, and averaged.
    weights
        Sample weights, for the metrics and for the learners that accept them.
    test
        A given test set, used in place of cross-validation: ``(X_test, y_test)``, or a boolean
        array or column that marks the test rows of ``X``.
    lower_is_better
        Whether low labels should rank first. The label is then negated.
    row_numbers
        An integer for each row, to stand as ``row`` in the predictions; by default its position.

    Examples
    --------
    >>> Dataset([[1], [2], [3]], [0.5, 0.1, 0.9], time=[1, 2, 3], gap=0)
    Dataset(3 rows, time, gap=0)
    """

    X: Any
    y: Any
    split_by: Any = None
    time: Any = None
    gap: int | None = None
    within: Any = None
    weights: Any = None
    _: KW_ONLY
    test: Any = None
    lower_is_better: bool = False
    row_numbers: Any = None

    def __post_init__(self) -> None:
        if self.time is not None and self.gap is None:
            raise InputError(
                "time needs a gap: the number of dates to leave out between training and test "
                "rows. Use the number of dates that a label looks ahead, or 0 if it looks at none."
            )
        if self.gap is not None:
            if self.time is None:
                raise InputError(f"gap={self.gap!r} has no meaning without time. Give time too.")
            check_count("gap", self.gap, 0)

    def __repr__(self) -> str:
        parts = [f"{self.X.shape[0] if hasattr(self.X, 'shape') else len(self.X):,} rows"]
        for name in ("split_by", "time", "gap", "within", "weights", "test"):
            if (value := getattr(self, name)) is not None:
                parts.append(f"{name}={value!r}" if isinstance(value, str | int) else name)
        return f"Dataset({', '.join(parts + ['lower_is_better'] * bool(self.lower_is_better))})"


@dataclass(frozen=True, eq=False)
class Data:
    """A checked data set. Groups and dates are codes from 0 up; a higher y ranks first."""

    X: Any
    y: NDArray[Any]
    split_by: Rows | None = None
    time: Rows | None = None
    gap: int = 0
    within: Rows | None = None
    weights: NDArray[np.float64] | None = None
    is_test: NDArray[np.bool_] | None = None

    def features(self, rows: Rows) -> Any:
        """A copy of these rows of X."""
        return self.X.take(rows) if isinstance(self.X, pd.DataFrame) else self.X[rows]


def named_datasets(datasets: Any) -> dict[str, Dataset]:
    """Every accepted form of ``benchmark``'s ``datasets``, as one."""
    if datasets is None:
        datasets = built_in.available()
    if isinstance(datasets, str):
        datasets = [datasets]
    if isinstance(datasets, list | tuple) and all(isinstance(name, str) for name in datasets):
        datasets = {name: name for name in datasets}
    if not isinstance(datasets, Mapping):
        datasets = {"data": datasets}
    named = {str(name): _as_dataset(name, value) for name, value in datasets.items()}
    if not named or len(named) < len(datasets):
        raise InputError("datasets must hold at least one data set, each with a name of its own.")
    return named


def _as_dataset(name: object, value: object) -> Dataset:
    if isinstance(value, Dataset):
        return value
    if isinstance(value, str):
        if value not in built_in.BUILT_IN:
            raise InputError(
                f"There is no built-in data set {value!r}."
                f"{did_you_mean(value, built_in.available())} "
                f"Choose from {', '.join(built_in.available())}, or pass {{name: (X, y)}}."
            )
        return Dataset(*built_in.BUILT_IN[value]())
    if isinstance(value, tuple) and len(value) == 2 and not isinstance(value[0], tuple | Dataset):
        return Dataset(*value)
    raise InputError(
        f"Data set {name!r} is a {type(value).__name__}. datasets takes built-in names, or a "
        "dict that maps each name to (X, y) or a Dataset."
    )


def prepare(dataset: Dataset) -> Data:
    """Check a data set, and take the columns that have a role out of its features."""
    if isinstance(dataset.test, tuple):
        dataset = _join_test(dataset)
    X = _as_table(dataset.X)
    given = {role: getattr(dataset, role) for role in ("y", *ROLES, "test")}
    columns = {role: _column(X, role, value) for role, value in given.items() if value is not None}
    if "y" not in columns:
        raise InputError("y is None. Give the label as an array, or as the name of a column.")
    if isinstance(X, pd.DataFrame):
        X = X.drop(columns=[value for value in given.values() if isinstance(value, str)])
    if 0 in X.shape:
        raise InputError(f"X has {X.shape[0]} rows and {X.shape[1]} features; it needs both.")
    y = as_floats_if_exact(_complete(columns["y"], "y"))
    if y.min() == y.max():
        raise InputError("Every label is the same, so there is nothing to rank. Check y.")
    time = None
    if "time" in columns:
        time = np.unique(_complete(columns["time"], "time"), return_inverse=True)[1]
    return Data(
        X=X,
        y=reverse(y) if dataset.lower_is_better else y,
        split_by=_codes(columns.get("split_by"), "split_by"),
        time=time,
        gap=int(dataset.gap or 0),
        within=_codes(columns.get("within"), "within"),
        weights=_weights(columns.get("weights")),
        is_test=_mask(columns.get("test")),
    )


def numbers_of(dataset: Dataset, rows: int) -> Rows:
    """What each row is called in the predictions."""
    numbers = np.arange(rows) if dataset.row_numbers is None else np.asarray(dataset.row_numbers)
    if numbers.shape != (rows,) or numbers.dtype.kind not in "iu":
        raise InputError(f"row_numbers must be {rows} integers, one for each row, test rows too.")
    return numbers.astype(np.intp)


def reverse(values: NDArray[Any]) -> NDArray[Any]:
    """The values in the opposite order, exactly."""
    values = as_floats_if_exact(values)
    return reversed_order(values) + 0  # Adding 0 turns −0.0 into 0.0.


def _as_table(X: Any) -> Any:
    if sparse.issparse(X):
        return X.tocsr()
    if hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if isinstance(X, pd.DataFrame):
        if X.columns.has_duplicates:
            twice = X.columns[X.columns.duplicated()][0]
            raise InputError(f"X has two columns named {twice!r}. Rename or drop one.")
        return X
    table = np.asarray(X)
    if table.ndim != 2:
        raise InputError(
            f"X must have rows and columns; its shape is {table.shape}. "
            "For a single feature, pass X.reshape(-1, 1)."
        )
    return np.ascontiguousarray(table)


def _column(X: Any, role: str, value: Any) -> Any:
    if isinstance(value, str):
        if not isinstance(X, pd.DataFrame):
            raise InputError(f"{role}={value!r} names a column, but X has no names. Pass an array.")
        if value not in X.columns:
            near = did_you_mean(value, map(str, X.columns))
            raise InputError(f"{role}={value!r} is not a column of X.{near}")
        return X[value]
    shape = np.shape(value)
    if shape not in ((X.shape[0],), (X.shape[0], 1)):
        raise InputError(
            f"{role} must have one value for each of the {X.shape[0]} rows of X, or be the name "
            f"of a column; its shape is {shape}."
        )
    labelled = isinstance(value, pd.Series) and isinstance(X, pd.DataFrame)
    if labelled and not value.index.equals(X.index):
        warn(f"X and {role} have different indexes. Their rows are paired by position.")
    return _as_series(value)


def _as_series(value: Any) -> Any:
    if hasattr(value, "to_pandas"):
        value = value.to_pandas()
    return pd.DataFrame(value).iloc[:, 0] if np.ndim(value) == 2 else pd.Series(value)


def _join_test(dataset: Dataset) -> Dataset:
    """Put a given test set under the training rows, and mark it."""
    if len(dataset.test) != 2:
        raise InputError(f"test must be (X_test, y_test); got {len(dataset.test)} items.")
    for role in ROLES:
        if not isinstance(getattr(dataset, role), str | None):
            raise InputError(
                f"With test=(X_test, y_test), {role} must name a column of both tables. Or put "
                "all rows in X, and pass a boolean array as test."
            )
    tables = [_as_table(dataset.X), _as_table(dataset.test[0])]
    given = [dataset.y, dataset.test[1]]
    labels = [_column(table, "y", y) for table, y in zip(tables, given, strict=True)]
    if labels[0].dtype != labels[1].dtype and not all(y.dtype.kind in "biuf" for y in labels):
        raise InputError(
            f"y is {labels[0].dtype!r} and y_test is {labels[1].dtype!r}. Give them one type."
        )
    first, second = (
        table.drop(columns=y) if isinstance(y, str) else table
        for table, y in zip(tables, given, strict=True)
    )
    if type(first) is not type(second) or first.shape[1] != second.shape[1]:
        raise InputError(
            f"X is a {type(first).__name__} of {first.shape[1]} columns, and X_test a "
            f"{type(second).__name__} of {second.shape[1]}. Give them the same type and columns."
        )
    if isinstance(first, pd.DataFrame):
        if absent := [name for name in first.columns if name not in second.columns]:
            raise InputError(f"X_test lacks the column {absent[0]!r}. Give it the columns of X.")
        X = pd.concat([first, second[first.columns]], ignore_index=True)
    else:
        X = (sparse.vstack if sparse.issparse(first) else np.vstack)([first, second])
    is_test = np.arange(X.shape[0]) >= first.shape[0]
    return replace(dataset, X=X, y=pd.concat(labels, ignore_index=True), test=is_test)


def _refuse_missing(missing: NDArray[np.bool_] | None, role: str) -> None:
    if missing is not None and missing.any():
        raise InputError(
            f"{role} is missing in {missing.sum()} of {len(missing)} rows, first at position "
            f"{missing.argmax()}. Fill it in, or drop those rows."
        )


def _complete(column: Any, role: str) -> NDArray[Any]:
    values, missing = as_ordered(column, role)
    _refuse_missing(missing, role)
    return np.asarray(values)


def _codes(column: Any, role: str) -> Rows | None:
    if column is None:
        return None
    codes: Rows = pd.factorize(column, sort=True)[0]
    _refuse_missing(codes < 0, role)
    return codes


def _weights(column: Any) -> NDArray[np.float64] | None:
    if column is None:
        return None
    if not pd.api.types.is_numeric_dtype(column.infer_objects()):
        raise InputError(f"weights must be numbers; their type is {column.dtype}.")
    weights = _complete(column, "weights").astype(np.float64)
    if not np.isfinite(weights).all() or weights.min() < 0 or weights.max() == 0:
        raise InputError(
            "weights must be finite, not negative and not all zero; they run from "
            f"{weights.min()} to {weights.max()}."
        )
    return weights


def _mask(column: Any) -> NDArray[np.bool_] | None:
    if column is None:
        return None
    if not pd.api.types.is_bool_dtype(column):
        raise InputError(
            "test must be (X_test, y_test), or True for the test rows and False for the rest; "
            f"its type is {column.dtype}."
        )
    return _complete(column, "test").astype(bool)
