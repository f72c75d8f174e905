"""A column being typed: its role, its missing cells, and how to point at one of them."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rankeval._utils import quoted
from rankeval.exceptions import InputError, Note
from rankeval.tables._messages import option, refusal
from rankeval.tables._options import ReadOptions

Mask = NDArray[np.bool_]

# Among text these are missing only as spelled here: "Na" is sodium, and "Nan" a name.
MISSING_IN_TEXT = ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N")
# Among numbers and dates these are missing in any case.
MISSING_IN_NUMBERS = (
    *("", "na", "n/a", "n.a.", "#n/a", "#na", "#nv", "<na>", "nan", "-nan", "+nan", "nat"),
    *("null", "(null)", "\\n", "none", "nil", "missing", "-", "--", "–", "—", ".", "?"),
)
_INVISIBLE = "\0\u200b\ufeff" + "".join(filter(str.isspace, map(chr, range(0x3001))))


class Role(Enum):
    """What a column is for, which decides what it may hold."""

    LABEL = "label"
    SCORE = "score"
    WEIGHT = "weight"
    TIME = "time"
    WITHIN = "group"
    ID = "id"
    ANY = "column"
    TEXT = "text"
    UNUSED = "unused"

    @property
    def is_ranked(self) -> bool:
        """Whether the values need an order, which free text lacks."""
        return self in (Role.LABEL, Role.SCORE, Role.WEIGHT, Role.TIME)


@dataclass(frozen=True)
class Marks:
    """The decimal mark to assume for a column that could have either; None if it is unknown."""

    with_dots: str | None = "."
    """For a column such as 1.234, 5.678."""
    with_commas: str | None = None
    """For a column such as 1,234, 5,678."""


@dataclass(frozen=True)
class Column:
    """Everything about a column but its cells."""

    name: str
    role: Role
    options: ReadOptions
    marks: Marks
    place: Callable[[int], str]
    notes: list[Note]
    may_be_censored: bool
    is_feature: bool
    unwanted: Mask
    """The rows to leave out of the table, shared by its columns."""

    def error(
        self, cells: pa.ChunkedArray, bad: Mask, problem: str, advice: str, /, **fields: object
    ) -> InputError:
        """An error about the first of the bad cells. `advice` is a template, as in `refusal`."""
        row, count = int(bad.argmax()), int(bad.sum())
        more = f" (the first of {count:,} such cells)" if count > 1 else ""
        cell = quoted(cells[row].cast(pa.string()).as_py())
        if not self.role.is_ranked:
            advice += " To read the column as text, pass {text}."
        if self.is_feature:
            advice += " To leave it out, pass {drop}."
        fields |= {keyword: option(keyword, self.name) for keyword in ("text", "drop")}
        found = f"Column {quoted(self.name)}, {self.place(row)}: {cell}{more} {problem}"
        return refusal(found, advice, **fields)


def mask(flags: pa.ChunkedArray) -> Mask:
    """Arrow's booleans as NumPy's, with false for null."""
    return np.asarray(pc.fill_null(flags, False).to_numpy(zero_copy_only=False), dtype=bool)


def matching(cells: pa.ChunkedArray, pattern: str) -> Mask:
    """The cells that match a regular expression from end to end."""
    return mask(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


def present(cells: pa.ChunkedArray) -> Mask:
    """The cells that are not null."""
    return mask(pc.is_valid(cells))


def without(cells: pa.ChunkedArray, gone: Mask) -> pa.ChunkedArray:
    """The cells, with null in place of some."""
    return pc.if_else(pa.array(gone), pa.scalar(None, cells.type), cells) if gone.any() else cells


def is_text(cells: pa.ChunkedArray) -> bool:
    """Whether the cells are strings."""
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def trimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells without the spaces and invisible characters around them."""
    return pc.utf8_trim(cells, _INVISIBLE)


def is_blank(cells: pa.ChunkedArray) -> Mask:
    """The cells that hold nothing, or only spaces."""
    blank = ~present(cells)
    return blank | mask(pc.equal(pc.utf8_trim_whitespace(cells), "")) if is_text(cells) else blank


def among(cells: pa.ChunkedArray, spellings: tuple[str, ...]) -> Mask:
    """The cells that are one of the spellings."""
    return mask(pc.is_in(cells, value_set=pa.array(spellings, cells.type)))


def try_cast(cells: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray | None:
    """The cells as another type, or None if any of them does not fit it."""
    try:
        # Arrow builds an error for every cell that fails, so a few cells are tried first.
        cells[:64].cast(kind)
        return cells.cast(kind)
    except pa.ArrowInvalid:
        return None
