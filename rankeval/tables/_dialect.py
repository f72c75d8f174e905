"""Splitting text into rows, and finding the delimiter that does it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import pyarrow as pa

from rankeval.exceptions import InputError
from rankeval.tables._layout import SAMPLE_ROWS, Row, guess_header
from rankeval.tables._messages import refusal
from rankeval.tables._options import ReadOptions

# In a tie the earlier wins: commas also turn up inside numbers and names, and tabs do not.
_DELIMITERS = "\t;,|"
_LONGEST_CELL = 2**31 - 1


def lines_of(data: pa.Buffer) -> io.TextIOWrapper:
    """The lines of UTF-8 text with their endings, of whichever kind."""
    return io.TextIOWrapper(pa.BufferReader(data), encoding="utf-8", newline="")


def first_lines(data: pa.Buffer, options: ReadOptions) -> list[str]:
    """Enough whole lines to find the delimiter and the header."""
    most = int(min(data.size, max(1 << 22, 400 * options.max_columns)))
    count = 2 * SAMPLE_ROWS + (options.header_row or 0)
    text = io.TextIOWrapper(pa.BufferReader(data[:most]), "utf-8", "ignore", newline="")
    lines = list(islice(text, min(count, most)))
    if most < data.size and len(lines) < count and lines.pop() and not lines:
        found = f"The first line is over {most:,} bytes long, too long for a header."
        raise refusal(found, "If the table really is so wide, raise {--max-columns}.")
    return lines


def split_rows(lines: Iterable[str], delimiter: str, first_line: int = 1) -> Iterator[Row]:
    """The rows that are not empty."""
    csv.field_size_limit(_LONGEST_CELL)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = first_line
    for cells in reader:
        last_line = first_line + reader.line_num - 1
        if any(map(str.strip, cells)):
            yield Row(line, last_line, cells)
        line = last_line + 1


def check_quotes(lines: Iterable[str], delimiter: str, first_line: int) -> None:
    """Refuse a stray quote, which would swallow the rows after it into one cell."""
    padded = re.compile(f'" +(?=[{re.escape(delimiter)}\r\n]|$)')
    tidy = lines if delimiter == " " else (padded.sub('"', line) for line in lines)
    reader = csv.reader(tidy, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        before = reader.line_num
        try:
            if next(reader, None) is None:
                return
        except csv.Error:
            if reader.line_num > before + 1:
                raise InputError(
                    f'Line {first_line + before} opens a quote (") that is not closed at the '
                    "end of a cell. Close it or remove it."
                ) from None


def declared_delimiter(lines: list[str]) -> str | None:
    """The delimiter from Excel's first line `sep=;`, if there is one."""
    found = re.fullmatch(r'"?sep=([\t -!#-~])"?[,;\t]*\s*', lines[0]) if lines else None
    return found[1] if found else None


def guess_delimiter(lines: list[str]) -> str:
    """The delimiter that cuts the header and the most rows into the same number of cells."""
    # csv.Sniffer is misled by title rows and by decimal commas.
    best, best_fit = ",", (False, 0.0)
    for delimiter in _DELIMITERS:
        if not any(delimiter in line for line in lines):
            continue
        if not (rows := list(islice(split_rows(lines, delimiter), SAMPLE_ROWS))):
            continue
        header = guess_header(rows)
        widths = Counter(len(row.cells) for row in rows[header:])
        width = len(rows[header].cells)
        fit = (width > 1, max(widths.values()) / len(rows) if width > 1 else 0.0)
        if fit > best_fit:
            best, best_fit = delimiter, fit
    return best
