"""Labels that are known only to lie beyond a limit, such as >10000."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankeval._utils import Floats, Mask, counted, quoted
from rankeval.exceptions import Note
from rankeval.tables._cells.arrays import Cells, mask, present
from rankeval.tables._cells.column import Column
from rankeval.tables._cells.numbers import parse_numbers

_SIGN = r"^(?:[<>]=?|[≤≥]) *"


def without_signs(cells: Cells) -> Cells:
    """The cells with any leading < or > taken off, which leaves the limit."""
    return pc.replace_substring_regex(cells, _SIGN, "")


def is_censored(cells: Cells) -> Mask:
    """The cells that start with < or >."""
    return mask(pc.match_substring_regex(cells, _SIGN))


def parse_censored(cells: Cells, column: Column) -> Cells:
    """Numbers of which some are limits, tied or marked for dropping as the user chose."""
    censored = is_censored(cells)
    if not column.may_be_censored:
        raise column.error(cells, censored, "is a limit,", "and only a label may be censored.")
    if column.options.censored is None:
        advice = (
            "Pass {tie} to rank such cells as equal and beyond every measured value, "
            "or {omit} to leave their rows out."
        )
        raise column.error(cells, censored, "is censored.", advice)
    numbers = parse_numbers(without_signs(cells), column)
    count, name = int(censored.sum()), quoted(column.name)
    if column.options.censored == "drop":
        column.unwanted[censored] = True
        template, rows = "Dropped {rows} with a censored value in {column}.", counted(count, "row")
        column.notes.append(Note("censored-dropped", template, rows=rows, column=name))
        return numbers

    values = np.array(numbers.cast(pa.float64(), safe=False).to_numpy(), dtype=np.float64)
    if not pa.types.is_floating(numbers.type) and (large := np.abs(values) >= 2**53).any():
        raise column.error(cells, large, "is too large to tie exactly.", "Pass {omit}.")
    above = mask(pc.match_substring_regex(cells, "^[>≥]"))
    for side, direction in ((above, 1.0), (censored & ~above, -1.0)):
        if side.any():
            values[side] = direction * _tied_value(cells, direction * values, side, column)
    template = "Tied {values} in {column}, beyond every measured value."
    tied = counted(count, "censored value")
    column.notes.append(Note.info("censored-tied", template, values=tied, column=name))
    return pa.chunked_array([values])


def _tied_value(cells: Cells, values: Floats, side: Mask, column: Column) -> float:
    """One value for cells above their limits, whose order among themselves is unknown."""
    others = values[present(cells) & ~side]
    highest = others.max(initial=-np.inf)
    # ">10" lies beyond a measured 10, but ">=10" may not.
    inclusive = mask(pc.match_substring_regex(cells, "^(?:.=|[≤≥])"))
    inside = side & ((values < highest) | (inclusive & (values == highest)))
    if inside.any():
        extreme = int(np.flatnonzero(~side & (values == highest))[0])
        measured = f"{quoted(cells[extreme].as_py())} on {column.place(extreme)}"
        problem = f"cannot be tied: its limit is not beyond {measured}, so their order is unknown."
        raise column.error(cells, inside, problem, "Pass {omit}.")
    return float(max(values[side].min(), np.nextafter(highest, np.inf)))
