"""What the parsers know of a column besides its cells: its role, and how to point at a cell."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

import pyarrow as pa

from rankeval._utils import Mask, quoted
from rankeval.exceptions import InputError, Note, option
from rankeval.tables._cells.arrays import Cells
from rankeval.tables._options import ReadOptions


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
class DecimalMarks:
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
    marks: DecimalMarks
    place: Callable[[int], str]
    notes: list[Note]
    may_be_censored: bool
    is_feature: bool
    unwanted: Mask
    """The rows to leave out of the table, shared by its columns."""

    def error(
        self, cells: Cells, bad: Mask, problem: str, advice: str, /, **fields: object
    ) -> InputError:
        """An error about the first of the bad cells. `advice` is a template for the `fields`."""
        row, count = int(bad.argmax()), int(bad.sum())
        more = f" (the first of {count:,} such cells)" if count > 1 else ""
        cell = quoted(cells[row].cast(pa.string()).as_py())
        if not self.role.is_ranked:
            advice += " To read the column as text, pass {text}."
        if self.is_feature:
            advice += " To leave it out, pass {drop}."
        fields |= {keyword: option(keyword, self.name) for keyword in ("text", "drop")}
        fields |= {"tie": option("censored", "tie"), "omit": option("censored", "drop")}
        found = f"Column {quoted(self.name)}, {self.place(row)}: {cell}{more} {problem}"
        return InputError.of("{found} " + advice, found=found, **fields)
