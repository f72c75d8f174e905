"""Operations on the cells of one column, which are held as an Arrow array."""

from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankeval._utils import Mask

Cells: TypeAlias = pa.ChunkedArray

# What a spreadsheet writes for a formula that failed, in several languages.
_ERRORS = (
    *("#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!"),
    *("#WERT!", "#BEZUG!", "#ZAHL!", "#VALEUR!", "#NOMBRE!", "#¡DIV/0!", "#¡VALOR!", "#N/D"),
)
# Among text these are missing only as spelled here: "Na" is sodium, and "Nan" a name.
MISSING_IN_TEXT: tuple[str, ...] = (
    "",
    "NA",
    "N/A",
    "n/a",
    "#N/A",
    "<NA>",
    "NaN",
    "nan",
    "NULL",
    "null",
    "\\N",
)
MISSING_IN_TEXT += _ERRORS
# Among numbers and dates these are missing in any case.
MISSING_IN_NUMBERS = (
    *("", "na", "n/a", "n.a.", "#n/a", "#na", "#nv", "<na>", "nan", "-nan", "+nan", "nat"),
    *("null", "(null)", "\\n", "none", "nil", "missing", "-", "--", "–", "—", ".", "?"),
    *map(str.lower, _ERRORS),
)
_INVISIBLE = "\0\u200b\ufeff" + "".join(filter(str.isspace, map(chr, range(0x3001))))


def mask(flags: Cells) -> Mask:
    """Arrow's booleans as NumPy's, with false for null."""
    return np.asarray(pc.fill_null(flags, False).to_numpy(zero_copy_only=False), dtype=bool)


def matching(cells: Cells, pattern: str) -> Mask:
    """The cells that match a regular expression from end to end."""
    return mask(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


def present(cells: Cells) -> Mask:
    """The cells that are not null."""
    return mask(pc.is_valid(cells))


def without(cells: Cells, gone: Mask) -> Cells:
    """The cells, with null in place of some."""
    return pc.if_else(pa.array(gone), pa.scalar(None, cells.type), cells) if gone.any() else cells


def is_text(cells: Cells) -> bool:
    """Whether the cells are strings."""
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def trimmed(cells: Cells) -> Cells:
    """The cells without the spaces and invisible characters around them."""
    return pc.utf8_trim(cells, _INVISIBLE)


def is_blank(cells: Cells) -> Mask:
    """The cells that hold nothing, or only spaces."""
    blank = ~present(cells)
    return blank | mask(pc.equal(pc.utf8_trim_whitespace(cells), "")) if is_text(cells) else blank


def among(cells: Cells, spellings: tuple[str, ...]) -> Mask:
    """The cells that are one of the spellings."""
    return mask(pc.is_in(cells, value_set=pa.array(spellings, cells.type)))


def try_cast(cells: Cells, kind: pa.DataType) -> Cells | None:
    """The cells as another type, or None if any of them does not fit it."""
    try:
        # Arrow builds an error for every cell that fails, so a few cells are tried first.
        cells[:64].cast(kind)
        return cells.cast(kind)
    except pa.ArrowInvalid:
        return None
