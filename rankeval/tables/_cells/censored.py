"""Cells that give only a limit, such as >10000."""

import numpy as np
import pyarrow.compute as pc

from rankeval._utils import Mask
from rankeval.exceptions import option
from rankeval.tables._cells.arrays import Cells, mask
from rankeval.tables._cells.column import Column
from rankeval.tables._cells.numbers import parse_numbers

_SIGN = r"^(?:[<>]=?|[≤≥]) *"
_RELATIONS = {">=": "^(?:>=|≥)", "<=": "^(?:<=|≤)", ">": "^>", "<": "^<"}


def without_signs(cells: Cells) -> Cells:
    """The cells with any leading < or > taken off, which leaves the limit."""
    return pc.replace_substring_regex(cells, _SIGN, "")


def is_censored(cells: Cells) -> Mask:
    """The cells that start with < or >."""
    return mask(pc.match_substring_regex(cells, _SIGN))


def parse_censored(cells: Cells, column: Column) -> Cells:
    """The numbers and the limits alike. `column.limits` gets each cell's relation."""
    censored = is_censored(cells)
    if not column.may_be_censored:
        raise column.error(cells, censored, "is a limit,", "and only a label may be censored.")
    if column.options.censored is None:
        advice = (
            "Pass {keep} to use each as the limit that it is, or {tie} to rank them as equal and "
            "beyond every measured value. {omit} leaves their rows out, which biases the result."
        )
        ways = {"keep": "keep", "tie": "tie", "omit": "drop"}
        fields = {field: option("censored", way) for field, way in ways.items()}
        raise column.error(cells, censored, "is censored.", advice, **fields)
    found = [mask(pc.match_substring_regex(cells, sign)) for sign in _RELATIONS.values()]
    column.limits[column.name] = np.select(found, list(_RELATIONS), "=")
    return parse_numbers(without_signs(cells), column)
