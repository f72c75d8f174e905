"""Frames as JSON and CSV, at full precision."""

import csv
import datetime
import io
import json
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rankeval.report._cells import group_name


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return value
    if pd.isna(value) is True:
        return None
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if isinstance(value, bool | int | float | str):
        return value
    return group_name(value) if isinstance(value, datetime.date) else str(value)


def _rows(frame: pd.DataFrame) -> Iterator[list[Any]]:
    for row in frame.itertuples(index=False, name=None):
        yield [_plain(value) for value in row]


def to_json(frame: pd.DataFrame) -> str:
    """A list of records, one a line. JSON has no NaN or infinity, so both are null."""

    def record(row: list[Any]) -> str:
        finite = (None if isinstance(v, float) and math.isinf(v) else v for v in row)
        return json.dumps(dict(zip(frame.columns, finite, strict=True)), allow_nan=False)

    return "[\n" + ",\n".join(f"  {record(row)}" for row in _rows(frame)) + "\n]\n"


def _csv_cell(value: Any) -> Any:
    if isinstance(value, dict):
        return json.dumps(value)
    if not isinstance(value, str):
        return value
    # A spreadsheet would run these as formulas; the apostrophe marks them as text.
    is_formula = value.lstrip().startswith(("=", "+", "-", "@")) or value.startswith(("\t", "\r"))
    # Before Python 3.13 the writer leaves a lone carriage return unquoted, which ends the row.
    return "'" * is_formula + value.replace("\r\n", "\n").replace("\r", "\n")


def to_csv(frame: pd.DataFrame) -> str:
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(map(_csv_cell, frame.columns))
    writer.writerows(map(_csv_cell, row) for row in _rows(frame))
    return buffer.getvalue()
