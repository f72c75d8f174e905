"""Where the table lies among the rows of a text file or a sheet."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rankeval._utils import counted, listed, quoted
from rankeval.exceptions import InputError, Note, option
from rankeval.tables._cells.arrays import MISSING_IN_TEXT
from rankeval.tables._options import ReadOptions

SAMPLE_ROWS = 200
_MOST_TITLES = 100
_FIGURE = re.compile(r"[-+−(<>$€£\s]*[.,]?\d[-+\d.,:/'eETZ\s]*[%)$€£]?")
_TOTAL = re.compile(
    r"((grand |sub)?totals?|sum|summe|gesamt|mean|average|avg\.?|mittelwert|moyenne|median|stdev)"
    r"\s*(\(.*\))?\s*:?",
    re.IGNORECASE,
)
# These are also names of people and places, so they count only beside one of the words above.
_STATISTIC = re.compile(r"(sd|sem?|std|min|max|n|count)\.?\s*:?", re.IGNORECASE)
FOOTER_ROWS = 10


class Row(NamedTuple):
    """A row that is not empty, and the lines that it starts and ends on, counted from 1."""

    line: int
    last_line: int
    cells: Sequence[str]

    @property
    def filled(self) -> list[str]:
        """The cells that hold something."""
        return [text for cell in self.cells if (text := cell.strip())]


def guess_header(rows: Sequence[Row]) -> int:
    """The position of the header: the first row, unless titles clearly stand above a wider one."""
    width = max(len(row.filled) for row in rows)
    if _heads_an_index(rows):
        return 0
    header, widest = 0, 0
    for index, row in enumerate(rows[:_MOST_TITLES]):
        filled = row.filled
        if index and _holds_names(row, widest):
            apart = row.line > rows[index - 1].last_line + 1
            # After a blank line an equal width will do, unless the rows above are a table too.
            same = apart and len(filled) == widest and _starts_table(rows, index)
            if len(filled) > widest or same:
                header = index
        if filled[0].startswith("#") and not _starts_table(rows, index):
            continue
        narrow = len(filled) <= max(2, width // 2)
        following = rows[index + 1] if index + 1 < len(rows) else row
        stands_apart = len(filled) < width and following.line > row.last_line + 1
        if not (narrow or stands_apart) or (_FIGURE.fullmatch(filled[0]) and len(filled) > 1):
            break
        widest = max(widest, len(filled))
    return header


def _heads_an_index(rows: Sequence[Row]) -> bool:
    """Whether the first row is narrow only because a saved index has no name, as in ",y"."""
    first, *others = rows
    if not others or first.cells[0].strip() or not first.cells[-1].strip():
        return False
    if others[0].line > first.last_line + 1 or len(others[0].cells) != len(first.cells):
        return False
    # Otherwise it could be a heading over the real names, which differ in kind from the data.
    has_figures = [any(map(_FIGURE.fullmatch, row.filled)) for row in others[:20]]
    return has_figures[0] or not any(has_figures)


def _holds_names(row: Row, widest_above: int) -> bool:
    filled = row.filled
    figures = sum(bool(_FIGURE.fullmatch(cell)) or cell in MISSING_IN_TEXT for cell in filled)
    # Names can be numbers (years, doses), but only one-cell titles are passed over for them.
    return figures == 0 or (widest_above == 1 and len(filled) > 2 and figures < len(filled) - 1)


def _starts_table(rows: Sequence[Row], index: int) -> bool:
    if index + 1 == len(rows) or rows[index + 1].filled[0].startswith("#"):
        return False
    row, below = rows[index], rows[index + 1]
    if any(other.filled == row.filled for other in rows[:index]):
        return False
    return len(below.cells) == len(row.cells) and any(map(_FIGURE.fullmatch, below.filled))


def find_header(rows: Sequence[Row], options: ReadOptions, unit: str, notes: list[Note]) -> int:
    """The position of the header among the first rows, or -1. `unit` is "line" or "row"."""
    if options.header_row is not None:
        for index, row in enumerate(rows):
            if row.line == options.header_row:
                return index
        found = f"{options.header_row}, but that {unit} is empty or past the end"
        template = "{@header_row} is {found}. Give the {unit} of the column names, counted from 1."
        raise InputError.of(template, found=found, unit=unit)
    if not rows:
        raise InputError("The file is empty. Check that it was saved in full.")
    if options.no_header:
        return -1
    index = guess_header(rows)
    line, names = rows[index].line, rows[index].filled
    numbered = names == [str(number) for number in range(len(names))]
    if not numbered and all(map(_FIGURE.fullmatch, names)):
        found = f"The file seems to have no header: {unit} {line} holds {listed(names, 4)}."
        raise InputError.of(
            "{found} Pass {@no_header} to call the columns 1, 2, 3 and so on or, if these are the "
            "names, {names}.",
            found=found,
            names=option("header_row", line),
        )
    if index:
        found = f"Took {unit} {line} as the header, and skipped {counted(index, unit)} above it."
        notes.append(Note.info("header", "{found} {@header_row} sets it.", found=found))
    return index


def header_at(rows: Sequence[Row], index: int) -> Row:
    """The row that `find_header` chose, or one of column numbers above the first."""
    if index >= 0:
        return rows[index]
    above = rows[0].line - 1
    return Row(above, above, [str(number + 1) for number in range(len(rows[0].cells))])


def refuse_totals(last: Sequence[Row], earlier: Sequence[Row], options: ReadOptions) -> None:
    """Stop at summary rows among the last ones, which would be ranked as more observations."""
    if options.skip_footer is not None:
        return
    openings = [next((k, c.strip()) for k, c in enumerate(row.cells) if c.strip()) for row in last]
    for place, (index, word) in enumerate(openings):
        if not _TOTAL.fullmatch(word):
            continue
        # A word that the column also holds higher up is one of its values.
        data = earlier[: len(earlier) - len(openings) + place]
        above = [row.cells[index].strip() for row in data if index < len(row.cells)]
        if any(map(_TOTAL.fullmatch, above[: len(above) // 2 + 1])):
            return
        while place and _STATISTIC.fullmatch(openings[place - 1][1]):
            place -= 1
        count = len(openings) - place
        rows = "last row starts" if count == 1 else f"last {count} rows hold one that starts"
        raise InputError.of(
            "The {found}, so it may be a summary and not data. Pass {@skip_footer} with the "
            "number of rows to leave out at the end (here {count}), or 0 to keep them all.",
            found=f"{rows} with {quoted(word)}",
            count=count,
        )
