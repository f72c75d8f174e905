"""What every format's reader hands over: a header, and cells that have no type yet."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import pyarrow as pa

from rankeval.exceptions import InputError
from rankeval.tables._cells import Marks
from rankeval.tables._options import ReadOptions, option


@dataclass(frozen=True)
class RawTable:
    """An opened file whose columns have not been read yet."""

    header: Sequence[str]
    marks: Marks
    read: Callable[[Sequence[int], Collection[int]], list[pa.ChunkedArray]]
    """The columns at these positions, less empty rows. The second argument holds those that
    must be numbers, which a reader may parse itself."""
    place: Callable[[int], str]
    """Where the user will find a row, such as "line 12". Called only for messages."""


def check_width(count: int, options: ReadOptions) -> None:
    """Refuse a table with too many columns."""
    if count > options.max_columns:
        raise InputError(
            f"The file has {count:,} columns, over the limit of {options.max_columns:,}. "
            f"Raise it with {option('max_columns')}."
        )
