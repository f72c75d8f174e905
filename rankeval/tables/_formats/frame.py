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
    named = [(str(name), values) for name, values in frame.items()]
    for level, name in enumerate(frame.index.names):
        if name is not None and name not in frame.columns:
            named.append((str(name), pd.Series(frame.index.get_level_values(level))))

    def read(indices: Sequence[int], _numeric: Collection[int]) -> list[pd.Series]:
        return [pd.Series(named[index][1].array, copy=False) for index in indices]

    def sample(index: int) -> Sequence[object]:
        values = named[index][1]
        return values.iloc[:SAMPLE_ROWS].tolist() if values.dtype.kind == "O" else ()

    header = [name for name, _ in named]
    return RawTable(header, DecimalMarks(), read, lambda row: f"row {row + 1}", sample)
