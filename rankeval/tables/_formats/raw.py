"""What every format's reader hands over: a header, and cells that have no type yet."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import pandas as pd

from rankeval.tables._cells.arrays import Cells
from rankeval.tables._cells.column import DecimalMarks


@dataclass(frozen=True)
class RawTable:
    """An opened file whose columns have not been read yet."""

    header: Sequence[str]
    marks: DecimalMarks
    read: Callable[[Sequence[int], Collection[int]], list[Cells] | list[pd.Series]]
    """The columns at these positions, less empty rows. The second argument holds those that
    must be numbers, which a reader may parse itself."""
    place: Callable[[int], str]
    """Where the user will find a row, such as "line 12". Called only for messages."""
    sample: Callable[[int], Sequence[object]]
    """The first cells of a column, if it may hold text. It costs far less than `read`."""
    check_layout: Callable[[], None] = lambda: None
    """Raises if the rows hold more than one table. It is slow, so is called only on an error."""
