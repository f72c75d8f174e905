"""A data frame in place of a file. Its columns keep the types that they have."""

from collections.abc import Collection, Sequence
from dataclasses import fields

import pandas as pd

from rankeval.exceptions import InputError
from rankeval.tables._cells.column import DecimalMarks
from rankeval.tables._formats.layout import SAMPLE_ROWS
from rankeval.tables._formats.raw import RawTable
from rankeval.tables._options import ReadOptions


def open_frame(frame: pd.DataFrame, options: ReadOptions) -> RawTable:
    """The frame's columns, and after them the named levels of its index."""
    for field in fields(options):
        if field.name != "censored" and getattr(options, field.name) != field.default:
            raise InputError(f"{field.name} applies to a file, but the table is a data frame.")
    names, width = frame.index.names, frame.shape[1]
    levels = [k for k, name in enumerate(names) if name is not None and name not in frame.columns]
    header = [str(name) for name in (*frame.columns, *(names[k] for k in levels))]

    def column(index: int, rows: slice = slice(None)) -> pd.Series:
        if index < width:
            return pd.Series(frame.iloc[rows, index].array, copy=False)
        return pd.Series(
            frame.index[rows].get_level_values(levels[index - width]).array, copy=False
        )

    def read(indices: Sequence[int], _numeric: Collection[int]) -> list[pd.Series]:
        return list(map(column, indices))

    def sample(index: int) -> Sequence[object]:
        return column(index, slice(SAMPLE_ROWS)).tolist()

    return RawTable(header, DecimalMarks(), read, lambda row: f"row {row + 1}", sample)
