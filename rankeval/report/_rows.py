"""A long table of rows as text, a piece at a time, so that it is never all in memory."""

import csv
import io
from collections.abc import Iterator

import numpy as np
import pandas as pd

from rankeval.report._export import _FOR_PEOPLE, _csv_value, to_json
from rankeval.report._layouts import plain_table

_PIECE = 50_000


def rows_as_text(frame: pd.DataFrame, format: str, title: str) -> Iterator[str]:
    """The formats are those of `export`. Those for people are aligned, and so come in one piece."""
    if format in _FOR_PEOPLE:
        yield _FOR_PEOPLE[format](plain_table(title, frame)) + "\n"
        return
    yield "[" if format == "json" else _csv([[_csv_value(name)] for name in frame])
    for start in range(0, len(frame), _PIECE):
        piece = frame.iloc[start : start + _PIECE]
        if format == "json":
            yield "," * bool(start) + to_json(piece).removeprefix("[").removesuffix("\n]\n")
        else:
            yield _csv([_cells(column) for _, column in piece.items()])
    if format == "json":
        yield "\n]\n"


def _cells(column: pd.Series) -> list[object]:
    if column.dtype.kind in "iuf" and not column.hasnans:
        return list(column.tolist())
    codes, distinct = column.factorize()
    # Text that is a number, such as -1.5, is no formula, and needs no mark.
    is_number = pd.to_numeric(pd.Series(distinct.astype(str)), errors="coerce").notna()
    cells = [
        value if number and isinstance(value, str) else _csv_value(value)
        for value, number in zip(distinct, is_number, strict=True)
    ]
    return list(np.array([*cells, None], object)[codes])


def _csv(columns: list[list[object]]) -> str:
    csv.writer(buffer := io.StringIO(), lineterminator="\n").writerows(zip(*columns, strict=True))
    return buffer.getvalue()
