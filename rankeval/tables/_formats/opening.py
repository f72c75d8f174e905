"""Telling the formats apart by their content, since names and pipes say little."""

import re
from collections.abc import Sequence

import pandas as pd

from rankeval.exceptions import InputError, Note, option
from rankeval.tables._formats.delimited import open_delimited
from rankeval.tables._formats.encoding import to_utf8
from rankeval.tables._formats.excel import open_workbook
from rankeval.tables._formats.frame import open_frame
from rankeval.tables._formats.parquet import open_parquet
from rankeval.tables._formats.raw import RawTable
from rankeval.tables._formats.records import open_json
from rankeval.tables._formats.source import Source, read_bytes
from rankeval.tables._options import ReadOptions

_LAYOUT = ("sheet", "delimiter", "header_row", "no_header", "skip_footer")
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# Comments are not JSON, but the error about them should come from the JSON reader.
_JSON = re.compile(rb'((//|#|```).*\n)*\s*(\[\s*)?\{\s*["}]')


def open_table(
    source: Source | pd.DataFrame, options: ReadOptions, wanted: Sequence[str], notes: list[Note]
) -> RawTable:
    """Open a file of any format. The `wanted` names help to choose a workbook's sheet."""
    if hasattr(type(source), "to_pandas"):  # Polars and PyArrow
        source = source.to_pandas()  # type: ignore[union-attr]
    if isinstance(source, pd.DataFrame):
        return open_frame(source, options)
    data = read_bytes(source, options)
    start = data[:8].to_pybytes()
    if start.startswith(_WORKBOOKS):
        _refuse_unused(options, "a workbook", "delimiter", "encoding")
        return open_workbook(data, options, wanted, notes)
    if re.match(rb"PAR1[\x00-\x08\x15-\x1f]", start):
        _refuse_unused(options, "Parquet", *_LAYOUT)
        return open_parquet(data, options)
    data = to_utf8(data, options.encoding, notes)
    if _JSON.match(data[:4096].to_pybytes()):
        _refuse_unused(options, "JSON", *_LAYOUT)
        return open_json(data, options)
    _refuse_unused(options, "delimited text", "sheet")
    return open_delimited(data, options, notes)


def _refuse_unused(options: ReadOptions, kind: str, *names: str) -> None:
    for name in names:
        if getattr(options, name) is not getattr(ReadOptions, name):
            template = "The file is {kind}, so {option} does not apply. Leave it out."
            raise InputError.of(template, kind=kind, option=option(name))
