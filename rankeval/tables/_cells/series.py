"""Giving each column the type that its cells and its role call for."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rankeval._utils import quoted
from rankeval.exceptions import InputError, option
from rankeval.tables._cells.arrays import Cells, is_text, mask, present, try_cast, without
from rankeval.tables._cells.column import Column, Role
from rankeval.tables._cells.text import type_text
from rankeval.tables._cells.values import as_text

_NULLABLE = {
    pa.int64(): pd.Int64Dtype(),
    pa.uint64(): pd.UInt64Dtype(),
    pa.bool_(): pd.BooleanDtype(),
}


def type_column(cells: Cells, column: Column) -> pd.Series:
    """The cells of any format as a pandas column."""
    if column.role is Role.UNUSED:
        return pd.Series(pd.arrays.ArrowExtensionArray(cells))
    cells = _simplify(cells, column)
    cells = _without_codes(type_text(cells, column) if is_text(cells) else cells, column)
    kind = cells.type
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind) or kind == pa.bool_()
    if column.role is Role.WEIGHT and not is_number:
        raise column.error(cells, present(cells), "is not a number,", "as a weight must be.")
    return _to_pandas(cells)


def _simplify(cells: Cells, column: Column) -> Cells:
    """Parquet's many types as the few that the toolkit ranks and learns from."""
    kind, types = cells.type, pa.types
    if types.is_dictionary(kind):
        if kind.ordered and column.role is not Role.TEXT:
            return cells
        return _simplify(cells.cast(kind.value_type), column)
    if is_text(cells):
        return cells
    if types.is_nested(kind):
        way_out = option("drop", column.name) if column.is_feature else "other columns"
        found = f"Column {quoted(column.name)} holds {kind}, not one value a row."
        raise InputError.of("{found} Use {way_out}.", found=found, way_out=way_out)
    if column.role is Role.TEXT:
        return _spell(cells)
    if types.is_null(kind) or types.is_floating(kind):
        return cells.cast(pa.float64())
    if types.is_integer(kind):
        return cells if kind == pa.uint64() else cells.cast(pa.int64())
    if types.is_decimal(kind):
        # Through text, because Arrow's direct cast is not correctly rounded.
        digits = cells.cast(pa.string())
        integers = try_cast(digits, pa.int64())
        return digits.cast(pa.float64()) if integers is None else integers
    if types.is_timestamp(kind):
        return cells.cast(pa.timestamp(kind.unit))
    if types.is_date(kind):
        return cells.cast(pa.timestamp("us"), safe=False)
    return cells if types.is_boolean(kind) or types.is_duration(kind) else _spell(cells)


def _spell(cells: Cells) -> Cells:
    try:
        return cells.cast(pa.large_string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return pa.chunked_array([list(map(as_text, cells.to_pylist()))], pa.large_string())


def _without_codes(cells: Cells, column: Column) -> Cells:
    """Stored numbers less the user's codes for missing, such as -999."""
    if not (pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)):
        return cells
    for spelling in column.options.missing:
        if (code := try_cast(pa.array([spelling.strip()]), cells.type)) is not None:
            cells = without(cells, mask(pc.equal(cells, code[0])))
    return cells


def _to_pandas(cells: Cells) -> pd.Series:
    if cells.null_count and cells.type in _NULLABLE:
        # Floats with NaN suit every library, but only where they hold the integers exactly.
        floats = None if cells.type == pa.bool_() else try_cast(cells, pa.float64())
        if floats is None:
            return pd.Series(cells.to_pandas(types_mapper=_NULLABLE.get).array)
        cells = floats
    if is_text(cells) or pa.types.is_dictionary(cells.type):
        return pd.Series(cells.to_pandas().array)
    values = cells.to_numpy()
    # A single chunk is lent read-only, and callers expect to be able to edit their frame.
    return pd.Series(values, copy=not values.flags.writeable)
