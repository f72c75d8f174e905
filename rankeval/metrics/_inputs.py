"""The checks at the edge: columns and weights in, complete rows of plain arrays out."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np

from rankeval._utils import Array, Floats, check_choice
from rankeval.exceptions import InputError, warn
from rankeval.metrics._columns import Converted, convert, library

NanPolicy = Literal["raise", "omit"]

# Row numbers are 32-bit, and the counting tree holds twice the number of rows.
MAX_ROWS = 2**31 - 1
_FLOAT = np.dtype(np.float64)


class Rows(NamedTuple):
    """Rows with no missing value and a positive weight."""

    columns: list[Array]
    weights: Floats | None
    kept: Array | None  # which of the caller's rows these are; None for all


def as_ordered(values: Any, name: str) -> tuple[Array, Array | None]:
    """Numbers in the column's own order, and a mask of its missing values if it has any."""
    return convert(values, name)[:2]


def as_floats_if_exact(values: Array) -> Array:
    """A float64 copy of converted values, unless that would merge large integers."""
    if values.dtype.kind in "iu" and max(int(values.max()), -int(values.min())) > 2**53:
        return values.copy()
    return values.astype(np.float64)


def reversed_order(values: Array) -> Array:
    """Turn the order of converted values round. Negating the least integer would overflow."""
    return -values if values.dtype.kind == "f" else ~values


def as_numbers(values: Any, name: str) -> Converted:
    """The column as float64, where its size matters and not only its order."""
    column = convert(values, name)
    if not column.are_numbers:
        raise InputError(f"{name} must hold numbers that fit a float, not dates or categories.")
    return column._replace(values=column.values.astype(np.float64, copy=False))


def check_weights(sample_weight: Any, rows: int) -> Floats | None:
    """One finite, non-negative weight a row, and not all of them zero."""
    if sample_weight is None:
        return None
    weights, missing, _ = as_numbers(sample_weight, "sample_weight")
    if len(weights) != rows:
        raise InputError(
            f"sample_weight has length {len(weights)}, but there are {rows} rows. "
            "Give one weight a row."
        )
    faults = (
        ("missing (NaN)", missing),
        ("negative", weights < 0),
        ("infinite", weights == np.inf),
    )
    for fault, where in faults:
        if where is not None and where.any():
            raise InputError(
                f"sample_weight is {fault} in {where.sum()} of {rows} rows, first at position "
                f"{where.argmax()}. Weights must be finite and at least 0; 0 leaves a row out."
            )
    if not weights.any():
        raise InputError(
            "sample_weight is zero in every row. At least one weight must be above zero."
        )
    return weights


def is_plain(values: Any) -> bool:
    """Whether this is a non-empty float64 vector with no NaN, which needs no conversion."""
    if type(values) is not np.ndarray or values.dtype != _FLOAT or values.ndim != 1:
        return False
    if not 0 < len(values) <= MAX_ROWS or not values.flags.c_contiguous:
        return False
    least = values.item(values.argmin())  # argmin stops at the first NaN
    return bool(least == least)


def check_pair(y_true: Any, y_score: Any, sample_weight: Any, nan_policy: str) -> Rows:
    """Check the arguments that every metric takes."""
    usual = sample_weight is None and nan_policy == "raise"
    if usual and is_plain(y_true) and is_plain(y_score) and len(y_true) == len(y_score):
        return Rows([y_true, y_score], None, None)
    return check_rows({"y_true": y_true, "y_score": y_score}, sample_weight, nan_policy)


def check_rows(
    given: Mapping[str, Any],
    sample_weight: Any,
    nan_policy: str,
    converted: Mapping[str, Converted] | None = None,
) -> Rows:
    """Check named columns together. `converted` holds those that the caller has converted."""
    check_choice("nan_policy", nan_policy, ("raise", "omit"))
    ready = converted or {}
    columns = {key: ready[key] if key in ready else convert(given[key], key) for key in given}
    rows = _common_length(columns)
    warn_of_different_indexes({**given, "sample_weight": sample_weight})
    weights = check_weights(sample_weight, rows)
    keep = None if weights is None or weights.all() else weights > 0
    for name, column in columns.items():
        if column.missing is None:
            continue
        if nan_policy == "raise":
            count = column.missing.sum()
            raise InputError(
                f"{name} has {count} missing value{'s' * int(count != 1)} (NaN) in {rows} rows, "
                f"first at position {column.missing.argmax()}. "
                'Pass nan_policy="omit" to leave those rows out.'
            )
        keep = ~column.missing if keep is None else keep & ~column.missing
    arrays = [column.values for column in columns.values()]
    if keep is None:
        return Rows(arrays, weights, None)
    if not keep.any():
        raise InputError("No rows are left once those with a missing value are omitted.")
    return Rows([a[keep] for a in arrays], None if weights is None else weights[keep], keep)


def _common_length(columns: Mapping[str, Converted]) -> int:
    lengths = {name: len(column.values) for name, column in columns.items()}
    rows = max(lengths.values())
    if min(lengths.values()) != rows:
        found = ", ".join(f"{name} has {length}" for name, length in lengths.items())
        raise InputError(f"The lengths differ: {found}. Give one value a row in each.")
    if rows == 0:
        raise InputError(f"There are no rows: {' and '.join(columns)} are empty.")
    if rows > MAX_ROWS:
        raise InputError(f"There are {rows:,} rows, and the limit is {MAX_ROWS:,}.")
    return rows


def warn_of_different_indexes(given: Mapping[str, Any]) -> None:
    """pandas users expect alignment by index, so say so where position gives another pairing."""
    indexed = [
        (name, values.index)
        for name, values in given.items()
        if library(values) == "pandas" and hasattr(values, "iloc")
    ]
    for name, index in indexed[1:]:
        if not index.equals(indexed[0][1]):
            warn(
                f"{indexed[0][0]} and {name} have different indexes; their rows are paired by "
                "position. Align them first, or pass .to_numpy() if position is what you mean."
            )
            return
