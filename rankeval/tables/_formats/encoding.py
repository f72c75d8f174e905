"""Text in any encoding as UTF-8."""

import codecs
import math
import re

import pyarrow as pa

from rankeval.exceptions import InputError, Note
from rankeval.tables._formats.source import to_buffer

# Of the encodings that fit, the one with the lowest number is taken: on a table of figures and
# symbols, the library's own ranking can put UTF-16 above plain UTF-8. Latin-1 stands in for
# other code pages, which may use the five bytes that Windows-1252 lacks.
_PREFERENCE = {"ascii": 0, "utf_8": 0, "utf_16": 0, "utf_32": 0, "cp1252": 1, "latin_1": 2}
_PREFERENCE |= dict.fromkeys(("utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be"), 3)


def to_utf8(data: pa.Buffer, encoding: str | None, notes: list[Note]) -> pa.Buffer:
    """The text as valid UTF-8 with no byte-order mark; the same memory if it is found to be."""
    name = encoding or _find_encoding(data, notes)
    if encoding or name not in ("ascii", "utf_8"):
        try:
            data = to_buffer(str(data, name).encode())
        except UnicodeError as error:
            before = str(data[: getattr(error, "start", 0)], name, "replace")
            line = max(before.count("\n"), before.count("\r")) + 1
            found = f"Line {line} is not valid {name} text."
            raise InputError.of(
                "{found} Name the file's encoding with {@encoding}.", found=found
            ) from None
    while data[:3].to_pybytes() == codecs.BOM_UTF8:
        data = data[3:]
    return data


def _find_encoding(data: pa.Buffer, notes: list[Note]) -> str:
    from charset_normalizer import from_bytes

    # The library's limit on odd characters suits prose, and would refuse valid UTF-8 tables.
    matches = from_bytes(
        data.to_pybytes(),
        threshold=math.inf,
        cp_isolation=list(_PREFERENCE),
        preemptive_behaviour=False,
    )
    names = [match.encoding for match in matches if not _is_binary(data, match.encoding)]
    if not names:
        raise InputError.of(
            "The file is not a table in a known format. "
            "Save it as CSV, TSV, Excel, Parquet or JSON Lines, or name its {@encoding}."
        )
    name = min(names, key=_PREFERENCE.__getitem__)
    if name in ("cp1252", "latin_1"):
        text = "The file is not Unicode; guessed {name}. If its text looks wrong, pass {@encoding}."
        notes.append(Note("encoding", text, name=name))
    return name


def _is_binary(data: pa.Buffer, encoding: str) -> bool:
    start = str(data[:4096], encoding, "ignore")
    return len(re.findall(r"[\x00-\x08\x0e-\x19]", start)) > 2 + len(start) / 50
