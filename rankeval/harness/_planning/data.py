"""From the ``datasets`` argument to the checked arrays that a study works on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from rankeval import datasets as built_in
from rankeval._utils import Array, Features, Mask, did_you_mean
from rankeval.exceptions import InputError, either
from rankeval.harness._dataset import ROLES, Dataset
from rankeval.metrics import Target, as_floats_if_exact, warn_of_different_indexes

Rows = NDArray[np.intp]
Table = pd.DataFrame | Array | sparse.csr_array
OneDataset = str | Dataset | tuple[Features, ArrayLike]
Datasets = OneDataset | Sequence[str] | Mapping[str, OneDataset]


@dataclass(frozen=True, eq=False)
class Data:
    """A checked data set. Groups and dates are codes from 0 up; a higher y ranks first."""

    X: Table
    target: Target
    split_by: Rows | None = None
    time: Rows | None = None
    gap: int = 0
    is_test: Mask | None = None

    @property
    def y(self) -> Array:
        return self.target.labels

    @property
    def within(self) -> Array | None:
        return None if self.target.groups is None else self.target.groups.codes

    def features(self, rows: Rows) -> Table:
        """A copy of these rows of X."""
        return self.X.take(rows) if isinstance(self.X, pd.DataFrame) else self.X[rows]


def named_datasets(datasets: Datasets | None) -> dict[str, Dataset]:
    """Every accepted form of ``benchmark``'s ``datasets``, as one."""
    if datasets is None:
        datasets = built_in.available()
    if isinstance(datasets, str):
        datasets = [datasets]
    if isinstance(datasets, list | tuple) and all(isinstance(name, str) for name in datasets):
        datasets = {name: name for name in datasets}
    given = datasets if isinstance(datasets, Mapping) else {"data": datasets}
    named = {str(name): _as_dataset(name, value) for name, value in given.items()}
    if not named or len(named) < len(given):
        raise InputError("datasets must hold at least one data set, each with a name of its own.")
    return named


def _as_dataset(name: object, value: object) -> Dataset:
    if isinstance(value, Dataset):
        return value
    if isinstance(value, str):
        if value not in built_in.BUILT_IN:
            raise InputError.of(
                "There is no built-in data set {name!r}.{near} Choose from {known}, or {other}.",
                name=value,
                near=did_you_mean(value, built_in.available()),
                known=", ".join(built_in.available()),
                other=either("pass {name: (X, y)}", "give a file"),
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
        dataset = _join_test(dataset, dataset.test)
    X = _as_table(dataset.X)
    given = {role: getattr(dataset, role) for role in ("y", *ROLES, "test")}
    columns = {role: _column(X, role, value) for role, value in given.items() if value is not None}
    if "y" not in columns:
        raise InputError("y is None. Give the label as an array, or as the name of a column.")
    if isinstance(X, pd.DataFrame):
        X = X.drop(columns=[value for value in given.values() if isinstance(value, str)])
    if 0 in X.shape:
        raise InputError(f"X has {X.shape[0]} rows and {X.shape[1]} features; it needs both.")
    weights, names = columns.get("weights"), {"sample_weight": "weights", "cluster": "split_by"}
    if weights is not None and not pd.api.types.is_numeric_dtype(weights.infer_objects()):
        raise InputError(f"weights must be numbers; their type is {weights.dtype}.")
    target = Target.of(columns["y"], weights, columns.get("within"), columns.get("split_by"), names)
    split_by = None if target.clusters is None else target.clusters.codes.astype(np.intp)
    # Learners get floats, which also reverse by a change of sign.
    target = replace(target, labels=as_floats_if_exact(target.labels), clusters=None)
    if target.labels.min() == target.labels.max():
        raise InputError.of("Every label is the same, so there is nothing to rank. Check {@y}.")
    time = is_test = None
    if "time" in columns:
        time = np.unique(_ordered(columns["time"], "time"), return_inverse=True)[1]
    if "test" in columns:
        if not pd.api.types.is_bool_dtype(columns["test"]):
            raise InputError(
                "test must be (X_test, y_test), or True for the test rows and False for the rest; "
                f"its type is {columns['test'].dtype}."
            )
        is_test = _ordered(columns["test"], "test").astype(bool)
    target = target.reversed() if dataset.lower_is_better else target
    return Data(X, target, split_by, time, int(dataset.gap or 0), is_test)


def numbers_of(dataset: Dataset, rows: int) -> Rows:
    """What each row is called in the predictions."""
    numbers = np.arange(rows) if dataset.row_numbers is None else np.asarray(dataset.row_numbers)
    if numbers.shape != (rows,) or numbers.dtype.kind not in "iu":
        raise InputError(f"row_numbers must be {rows} integers, one for each row, test rows too.")
    return numbers.astype(np.intp)


def _as_table(X: Any) -> Table:
    if hasattr(X, "tocsr"):
        matrix: Table = X.tocsr()
        return matrix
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


def _column(X: Table, role: str, value: Any) -> pd.Series:
    if isinstance(value, str):
        if not isinstance(X, pd.DataFrame):
            raise InputError(f"{role}={value!r} names a column, but X has no names. Pass an array.")
        if value not in X.columns:
            near = did_you_mean(value, map(str, X.columns))
            raise InputError(f"{role}={value!r} is not a column of X.{near}")
        return X[value].reset_index(drop=True)
    shape = np.shape(value)
    if shape not in ((X.shape[0],), (X.shape[0], 1)):
        raise InputError(
            f"{role} must have one value for each of the {X.shape[0]} rows of X, or be the name "
            f"of a column; its shape is {shape}."
        )
    if hasattr(value, "to_pandas"):
        value = value.to_pandas()
    elif isinstance(value, pd.Series) and isinstance(X, pd.DataFrame):
        warn_of_different_indexes({"X": X, role: value})
    column = pd.DataFrame(value).iloc[:, 0] if len(shape) == 2 else pd.Series(value)
    return column.reset_index(drop=True)


def _join_test(dataset: Dataset, test: tuple[Any, ...]) -> Dataset:
    """Put a given test set under the training rows, and mark it."""
    if len(test) != 2:
        raise InputError(f"test must be (X_test, y_test); got {len(test)} items.")
    for role in ROLES:
        if not isinstance(getattr(dataset, role), str | None):
            raise InputError(
                f"With test=(X_test, y_test), {role} must name a column of both tables. Or put "
                "all rows in X, and pass a boolean array as test."
            )
    tables: list[Any] = [_as_table(dataset.X), _as_table(test[0])]
    given = [dataset.y, test[1]]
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


def _ordered(column: pd.Series, role: str) -> Array:
    """A column that has an order and no gaps, as a label does."""
    return Target.of(column, names={"y": role}).labels
