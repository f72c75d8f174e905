"""CSV and its relatives: Arrow reads regular files, and the others are split row by row."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
from pyarrow import csv

from rankeval._utils import Mask, counted, quoted
from rankeval.exceptions import InputError, Note
from rankeval.tables._cells.arrays import MISSING_IN_TEXT, Cells, is_blank
from rankeval.tables._cells.column import DecimalMarks
from rankeval.tables._cells.numbers import decimal_marks
from rankeval.tables._formats import dialect, layout
from rankeval.tables._formats.layout import Row
from rankeval.tables._formats.raw import RawTable
from rankeval.tables._options import ReadOptions

_BLOCK = 1 << 22
_SCAN = 1 << 18  # Small enough for the comparisons to stay in the cache.
_FRACTION = re.compile(r"-?\d+\.\d+([eE][-+]?\d+)?|-?\d+[eE][-+]?\d+")


def open_delimited(data: pa.Buffer, options: ReadOptions, notes: list[Note]) -> RawTable:
    """Find the delimiter and the header of UTF-8 text."""
    lines = dialect.first_lines(data, options)
    declared = dialect.declared_delimiter(lines)
    skipped = 1 if declared else 0
    top = b"".join(lines[skipped:])
    delimiter = options.delimiter or declared or dialect.guess_delimiter(top)
    rows = list(dialect.split_rows(top, delimiter, skipped + 1))
    index = layout.find_header(rows, options, "line", notes)
    header, sample = layout.header_at(rows, index), rows[index + 1 :][: layout.SAMPLE_ROWS]
    options.check_width(len(header.cells))
    dialect.check_quotes(
        b"".join(lines[header.line - 1 : header.last_line]), delimiter, header.line
    )

    start = sum(map(len, lines[: header.last_line]))
    body, last_lines = _trim_end(data[start:], delimiter, options.skip_footer or 0)
    last = [row for line in last_lines for row in dialect.split_rows(line, delimiter)]
    layout.refuse_totals(last, sample, options)
    cells = (cell for row in sample for cell in row.cells)
    marks = decimal_marks(cells, options, delimiter)
    reader = _Body(body, delimiter, header, sample, marks, options)
    return RawTable(header.cells, marks, reader.read, reader.place, reader.first_cells)


def _trim_end(body: pa.Buffer, delimiter: str, footer: int) -> tuple[pa.Buffer, list[bytes]]:
    """The text up to its last row of data, and the lines that it then ends with."""
    filler, size = b" \t\r\n\x1a" + delimiter.encode(), 1 << 16
    while True:
        start = max(0, body.size - size)
        lines = body[start:].to_pybytes().splitlines(keepends=True)
        end, left = body.size, footer
        # Unless the window reaches the start, its first line may be a part of one.
        lines = lines[1:] if start else lines
        while lines:
            if lines[-1].strip(filler):
                if left == 0:
                    return body[:end], lines[-layout.FOOTER_ROWS :]
                left -= 1
            end -= len(lines.pop())
        if start == 0:
            return body[:0], []
        size *= 8


def _count(data: pa.Buffer, text: bytes) -> int:
    """How often one or two bytes occur, found without a copy and faster than by `bytes.count`."""
    codes, count = np.frombuffer(data, dtype=np.uint8), 0
    for start in range(0, len(codes), _SCAN):
        block = codes[start : start + _SCAN + len(text) - 1]
        found = block == text[-1]
        count += int(np.count_nonzero(found[1:] & (block[:-1] == text[0]) if text[1:] else found))
    return count


def _blank_rows(columns: list[Cells]) -> Mask:
    blank = np.ones(len(columns[0]), dtype=bool)
    # Floats are asked first, since their nulls are found without reading any text.
    for cells in sorted(columns, key=lambda cells: cells.type != pa.float64()):
        if blank.any():
            blank &= is_blank(cells)
    return blank


@dataclass(frozen=True)
class _Body:
    """The text below the header."""

    data: pa.Buffer
    delimiter: str
    header: Row
    sample: Sequence[Row]
    marks: DecimalMarks
    options: ReadOptions

    def place(self, row: int) -> str:
        return f"line {next(islice(self._rows(), row, None)).line}"

    def first_cells(self, index: int) -> list[str]:
        return [row.cells[index] for row in self.sample if index < len(row.cells)]

    def read(self, indices: Sequence[int], numeric: Collection[int]) -> list[Cells]:
        has_quotes = _count(self.data, b'"') > 0
        columns = None
        if not self._is_padded(has_quotes):
            floats = {index for index in numeric if self._starts_as_floats(index)}
            columns = self._read_with_arrow(indices, floats, has_quotes)
            if columns is None and floats:
                columns = self._read_with_arrow(indices, (), has_quotes)
        # With as many rows as lines, no quote can have run over the end of a line.
        if has_quotes and (columns is None or len(columns[0]) != self._count_lines()):
            dialect.check_quotes(self.data, self.delimiter, self.header.last_line + 1)
        if columns is None:
            return self._read_row_by_row(indices)
        # A row of nothing but delimiters must not count as missing values.
        empty = _blank_rows(columns)
        if empty.any():
            # Only the text of whole rows can tell: among floats, "NA" has become null too.
            whole = self._read_with_arrow(range(len(self.header.cells)), (), has_quotes)
            if whole is None:
                return self._read_row_by_row(indices)
            empty = _blank_rows(whole)
        return [cells.filter(pa.array(~empty)) for cells in columns] if empty.any() else columns

    def _rows(self) -> Iterator[Row]:
        return dialect.split_rows(self.data, self.delimiter, self.header.last_line + 1)

    def _count_lines(self) -> int:
        unfinished = self.data[self.data.size - 1] not in b"\r\n"
        returns = _count(self.data, b"\r")
        lone_returns = returns and returns - _count(self.data, b"\r\n")
        return _count(self.data, b"\n") + lone_returns + unfinished

    def _is_padded(self, has_quotes: bool) -> bool:
        """Whether spaces stand before opening quotes, which Arrow would keep as text."""
        if self.delimiter == " ":
            return True
        padded = re.escape(self.delimiter.encode()) + b' +"'
        return has_quotes and _count(self.data, b' "') > 0 and bool(re.search(padded, self.data))

    def _starts_as_floats(self, index: int) -> bool:
        """Whether parsing straight to floats is sure to give what typing the text would.

        One fraction rules out exact integers, and any cell that is not a plain float makes
        Arrow fail, after which the column is read as text.
        """
        if self.marks.with_dots != "." or self.options.missing:
            return False
        return any(map(_FRACTION.fullmatch, self.first_cells(index)))

    def _read_with_arrow(
        self, indices: Sequence[int], floats: Collection[int], has_quotes: bool
    ) -> list[Cells] | None:
        names = [str(index) for index in range(len(self.header.cells))]
        types = {names[i]: pa.float64() if i in floats else pa.string() for i in indices}
        read = csv.ReadOptions(column_names=names, block_size=_BLOCK)
        parse = csv.ParseOptions(delimiter=self.delimiter, newlines_in_values=has_quotes)
        convert = csv.ConvertOptions(
            column_types=types,
            include_columns=list(types),
            null_values=MISSING_IN_TEXT,
            check_utf8=False,
        )
        try:
            return list(csv.read_csv(pa.BufferReader(self.data), read, parse, convert).columns)
        except pa.ArrowInvalid:
            return None

    def _read_row_by_row(self, indices: Sequence[int]) -> list[Cells]:
        names = self.header.cells
        named = max(index for index, name in enumerate(names) if name.strip()) + 1
        # Some programs end every row with a delimiter, or only the header.
        first = len(self.sample[0].cells) if self.sample else len(names)
        width = first if first >= named else len(names)
        chunks: list[list[pa.Array]] = [[] for _ in indices]
        rows = self._rows()
        while batch := list(islice(rows, 1 << 14)):
            for row in batch:
                if len(row.cells) != width or any(map(str.strip, row.cells[len(names) :])):
                    raise self._ragged(row)
            for chunk, index in zip(chunks, indices, strict=True):
                cells = [row.cells[index] if index < width else "" for row in batch]
                chunk.append(pa.array(cells, pa.string()))
        return [pa.chunked_array(chunk, pa.string()) for chunk in chunks]

    def _ragged(self, row: Row) -> InputError:
        width = len(self.header.cells)
        if len(row.cells) == width:
            row = self.sample[0]
        found = (
            f"Line {row.line} has {counted(len(row.cells), 'cell')}, but the header on line "
            f"{self.header.line} has {width}: {quoted(self.delimiter.join(row.cells))}."
        )
        advice = "Complete the row, or leave out notes at the end with {@skip_footer}."
        if len(row.cells) > width:
            advice = "Put quotes around cells that contain {delimiter!r}."
        advice += " If the layout was misread, pass {@delimiter} or {@header_row}."
        return InputError.of("{found} " + advice, found=found, delimiter=self.delimiter)
