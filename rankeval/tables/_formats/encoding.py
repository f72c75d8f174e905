"""Text in any encoding as UTF-8."""

import codecs
import math
import re

from rankeval.exceptions import InputError, Note
from rankeval.tables._formats.source import BLOCK, Content

# The first that fits is taken, because on a table of figures the library's own ranking can put
# UTF-16 above UTF-8. Latin-1 stands in for code pages with the bytes that Windows-1252 lacks.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_ENCODINGS += ["utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be"]
# UTF-16 that is read in another way starts with a zero, or has no end of line.
_LINES = re.compile(r"(?!.{0,3}\0)(.*[\r\n]|\W*[ -~])")


def to_utf8(data: Content, encoding: str | None, notes: list[Note]) -> Content:
    """The text as UTF-8 with no byte-order mark."""
    name = encoding or _find_encoding(data)
    if not encoding and not name.startswith("utf"):
        text = "The file is not Unicode; guessed {name}. If its text looks wrong, pass {@encoding}."
        notes.append(Note("encoding", text, name=name))
    if encoding or name != "utf_8":
        data = Content.of(decoded(data.read(), name).encode(errors="replace"))
    while data[:3].read() == codecs.BOM_UTF8:
        data = data[3:]
    return data


def decoded(text: bytes, encoding: str = "utf-8", first_line: int = 1) -> str:
    """Bytes as text, or an error that names the line where they are not."""
    try:
        return text.decode(encoding)
    except UnicodeError as error:
        before = text[: getattr(error, "start", 0)].decode(encoding, "replace")
        line = first_line + max(before.count("\n"), before.count("\r"))
        template = "Line {line} is not valid {name} text. Name the right one with {@encoding}."
        raise InputError.of(template, line=line, name=encoding) from None


def _find_encoding(data: Content) -> str:
    from charset_normalizer import from_bytes

    # ASCII tells nothing, so the sample is the first block with more, up to a character's end.
    start = next((k * BLOCK for k, block in enumerate(data.blocks()) if not block.isascii()), 0)
    sample = data[start : start + 2 * BLOCK].read()
    sample = re.findall(rb"(?s)^.{0,%d}(?:[\x80-\xbf].{0,3})*" % BLOCK, sample)[0]
    # The library's limit on odd characters suits prose, and would refuse valid UTF-8 tables.
    fits = from_bytes(
        sample, threshold=math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )
    names = [fit.encoding for fit in fits if _LINES.match(str(fit))]
    return min(names, key=_ENCODINGS.index, default="utf_8")
