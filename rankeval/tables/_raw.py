"""What every format's reader hands over: a header, and cells that have no type yet."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import pyarrow as pa

from rankeval.tables._cells import Marks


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
