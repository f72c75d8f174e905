"""What the parsers know of a column besides its cells: its role, and how to point at a cell."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum

import pyarrow as pa

from rankeval._utils import Array, Mask, quoted
from rankeval.exceptions import InputError, Note, option
from rankeval.tables._cells.arrays import Cells
from rankeval.tables._options import ReadOptions


class Role(Enum):
    """What a column is for, which decides what it may hold. The strictest come first."""

    WEIGHT = "weight"
    LABEL = "label"
    SCORE = "score"
    TIME = "time"
    NUMBER = "number"
    DATE = "date"
    WITHIN = "group"
    ID = "id"
    TEXT = "text"
    CATEGORY = "category"
    MARK = "event or relation"
    ANY = "column"
    KEPT = "kept"
    UNUSED = "unused"

    @property
    def is_ranked(self) -> bool:
        """Whether the values need an order, which free text lacks."""
        return self in (Role.LABEL, Role.SCORE, Role.WEIGHT, Role.TIME, Role.NUMBER, Role.DATE)

    @property
    def is_verbatim(self) -> bool:
        """Whether the cells stay text, whatever they look like."""
        return self in (Role.TEXT, Role.CATEGORY, Role.KEPT)


# Saved models hold these names. In a category "NA" is missing, and in text it is a value.
KINDS = {"number": Role.NUMBER, "date": Role.DATE, "category": Role.CATEGORY, "text": Role.TEXT}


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
    labels: tuple[str, ...]
    """The names of the table's labels."""
    grades: tuple[str, ...]
    """The order of a label's or a score's text, lowest first."""
    date_order: str | None = None
    """The order that another file's cells settled, for dates that leave it open."""
    limits: dict[str, Array] = field(default_factory=dict)
    """Each row's relation, such as ">", for the columns that have limits. All share it."""

    @property
    def may_be_censored(self) -> bool:
        """Whether it is a label or, where none is named, could be one."""
        return self.role is (Role.LABEL if self.labels else Role.ANY)

    @property
    def is_feature(self) -> bool:
        """Whether it was read only for a learner, and so could be left out."""
        return bool(self.labels) and self.role is Role.ANY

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
        found = f"Column {quoted(self.name)}, {self.place(row)}: {cell}{more} {problem}"
        return InputError.of("{found} " + advice, found=found, **fields)
