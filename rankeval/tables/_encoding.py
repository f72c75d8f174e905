"""Text in any encoding as UTF-8."""

import codecs
import re

import pyarrow as pa

from rankeval.exceptions import InputError, Note
from rankeval.tables._messages import option, refusal
from rankeval.tables._options import ReadOptions
from rankeval.tables._source import to_buffer

# UTF-32 comes first, because its little-endian mark starts with that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_SAMPLE = 4096


def to_utf8(data: pa.Buffer, options: ReadOptions, notes: list[Note]) -> pa.Buffer:
    """The text as valid UTF-8 with no byte-order mark; the same memory if it already is."""
    encoding = options.encoding or _shown_encoding(data[:_SAMPLE].to_pybytes())
    if encoding is None:
        _refuse_binary(data)
    if encoding not in (None, "utf-8") or not _is_utf8(data):
        content = data.to_pybytes()
        encoding = encoding or _guess_encoding(content, notes)
        try:
            data = to_buffer(content.decode(encoding).encode())
        except UnicodeError as error:
            before = content[: getattr(error, "start", 0)].decode(encoding, "replace")
            line = max(before.count("\n"), before.count("\r")) + 1
            found = f"Line {line} is not valid {encoding} text."
            raise refusal(found, "Name the file's encoding with {--encoding}.") from None
    while data[:3].to_pybytes() == codecs.BOM_UTF8:
        data = data[3:]
    return data


def _shown_encoding(start: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if start.startswith(mark):
            return encoding
    # With no mark, UTF-16 shows as a zero in every other byte of digits and delimiters.
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 4 and min(even, odd) < len(start) / 40:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _refuse_binary(data: pa.Buffer) -> None:
    start = data[:_SAMPLE].to_pybytes()
    if len(re.findall(rb"[\x00-\x08\x0e-\x19]", start)) > 2 + len(start) / 50:
        raise InputError(
            "The file is not a table in a known format. "
            "Save it as CSV, TSV, Excel, Parquet or JSON Lines."
        )


def _is_utf8(data: pa.Buffer) -> bool:
    # Seen as one Arrow string, the bytes are checked in place.
    offsets = pa.array([0, data.size], pa.int64()).buffers()[1]
    try:
        pa.Array.from_buffers(pa.large_string(), 1, [None, offsets, data]).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _guess_encoding(content: bytes, notes: list[Note]) -> str:
    first = re.search(rb"[\x80-\xff]", content)
    start = content.rfind(b"\n", 0, first.start() if first else 0) + 1
    sample = content[start : start + 65536].rpartition(b"\n")[0] or content[start:]
    runs = re.findall(rb"[\x80-\xff]+", sample)
    # Western text has an accent here and there, too little for a detector to go on. Other
    # scripts have whole words of such bytes.
    western = sum(len(run) > 2 for run in runs) <= len(runs) / 10
    if western and not re.search(rb"[\x81\x8d\x8f\x90\x9d]", content):
        template = "The file is not UTF-8; read it as Windows-1252. {option} sets it."
        notes.append(Note.info("encoding", template, option=option("encoding")))
        return "cp1252"

    from charset_normalizer import from_bytes

    best = from_bytes(sample).best()
    encoding = "latin-1" if best is None else best.encoding
    template = "The file is not UTF-8; guessed {encoding}. If its text looks wrong, pass {option}."
    notes.append(Note("encoding", template, encoding=encoding, option=option("encoding")))
    return encoding
