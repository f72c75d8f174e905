"""Text grades, such as mild and severe, in the order that the user gives."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from rankeval._utils import as_names, did_you_mean, listed
from rankeval.exceptions import InputError, option
from rankeval.tables._cells.arrays import MISSING_IN_TEXT, Cells, among, trimmed
from rankeval.tables._cells.column import Column, Role
from rankeval.tables._cells.numbers import looks_numeric
from rankeval.tables._names import matches


def as_order(order: str | Sequence[str] | None) -> tuple[str, ...]:
    """The grades of a list, or of one text with commas between them."""
    given = as_names(order)
    grades = tuple(map(str.strip, given[0].split(",") if len(given) == 1 else given))
    if grades and (len(grades) < 2 or "" in grades or len(set(grades)) < len(grades)):
        template = "{@order} must list two or more different grades, lowest first; got {found}."
        raise InputError.of(template, found=listed(grades))
    return grades


def parse_grades(cells: Cells, column: Column) -> Cells | None:
    """Text as ordered categories; None for a score or a further label that holds no grades."""
    cells = trimmed(cells)
    distinct = pc.unique(cells).drop_null()
    words = distinct.filter(pa.array(~looks_numeric(distinct))).tolist()
    is_the_label = column.role is Role.LABEL and len(column.labels) == 1
    if not is_the_label and not any(matches(word, column.grades) for word in words):
        return None
    places: list[int | None] = []
    for text in distinct.tolist():
        found = matches(text, column.grades)
        if len(found) != 1 and text not in (*MISSING_IN_TEXT, *column.options.missing):
            problem = f"is not among {listed(column.grades)}.{did_you_mean(text, column.grades)}"
            advice = "Add it to {@order} or, if it means a missing value, pass {missing}."
            missing = option("missing", text)
            raise column.error(cells, among(cells, (text,)), problem, advice, missing=missing)
        places.append(found[0] if found else None)
    codes = pa.array(places, pa.int32()).take(
        pc.index_in(cells, value_set=distinct).combine_chunks()
    )
    return pa.chunked_array([pa.DictionaryArray.from_arrays(codes, column.grades, ordered=True)])
