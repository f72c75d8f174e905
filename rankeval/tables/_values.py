"""Python values, as workbooks and JSON hold them, as Arrow columns."""

import datetime as dt
import json
from collections.abc import Iterable, Sequence

import pyarrow as pa

from rankeval.tables._cells import Marks
from rankeval.tables._numbers import decimal_marks
from rankeval.tables._options import ReadOptions


def as_text(value: object, decimal: str = ".") -> str:
    """A value spelled so that typing the text gives it back exactly."""
    if value is None:
        return ""
    if isinstance(value, float):
        whole = value.is_integer() and abs(value) <= 2**53
        return str(int(value)) if whole else repr(value).replace(".", decimal)
    if isinstance(value, dt.date):
        return value.isoformat()
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return str(value)


def marks_of(values: Iterable[object], options: ReadOptions) -> Marks:
    """The decimal marks, judged from text alone: a stored number shows none."""
    return decimal_marks((value for value in values if isinstance(value, str)), options)


def as_column(values: Sequence[object], marks: Marks) -> pa.ChunkedArray:
    """A column of floats as it is, and any other as text for the common rules to type."""
    kept = [None if value == "" else value for value in values]
    if all(value is None or type(value) is float for value in kept) and any(
        isinstance(value, float) and not value.is_integer() for value in kept
    ):
        return pa.chunked_array([pa.array(kept, pa.float64())])
    # Stored numbers among text take the text's decimal mark, so that one rule reads both.
    has_commas = any(isinstance(value, str) and "," in value for value in values)
    decimal = "," if marks.with_dots == "," or (has_commas and marks.with_commas == ",") else "."
    cells = [as_text(value, decimal).encode(errors="replace") for value in values]
    return pa.chunked_array([pa.array(cells, pa.large_string())])
