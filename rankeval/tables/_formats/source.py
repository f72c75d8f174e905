"""A path, standard input or an open file as bytes: unpacked, and within the size limits."""

import bz2
import gzip
import io
import lzma
import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import pyarrow as pa

from rankeval._utils import did_you_mean
from rankeval.exceptions import InputError
from rankeval.tables._options import MEGABYTE, ReadOptions

Source = str | os.PathLike[str] | IO[bytes] | IO[str]

_Unpacker = Callable[[IO[bytes]], io.BufferedIOBase]
_UNPACKERS: dict[bytes, _Unpacker] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}


def read_bytes(source: Source, options: ReadOptions) -> pa.Buffer:
    """The content of a source. A file on disk is mapped, not copied."""
    try:
        if isinstance(source, str) and source == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise InputError("Nothing is piped to standard input. Pipe a table or name a file.")
            data = _read_stream(getattr(sys.stdin, "buffer", sys.stdin), options)
        elif isinstance(source, str | os.PathLike):
            data = _read_path(Path(os.fsdecode(source)), options)
        elif hasattr(source, "read"):
            data = _read_stream(source, options)
        else:
            raise InputError(f"Expected a path, '-' or an open file; got {type(source).__name__}.")
    except InputError:
        raise
    except (OSError, ValueError, EOFError, RuntimeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {source!s}: {reason}.") from None
    start = data[:10].to_pybytes()
    for magic, unpacker in _UNPACKERS.items():
        if start.startswith(magic):
            return _unpack(data, unpacker, options)
    return data


def to_buffer(content: bytes) -> pa.Buffer:
    """A copy that Arrow owns, so that its threads never need the interpreter to free it."""
    sink = pa.BufferOutputStream()
    sink.write(content)
    return sink.getvalue()


def _read_path(path: Path, options: ReadOptions) -> pa.Buffer:
    path = path if path.exists() else path.expanduser()
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file in it.")
    if not path.exists():
        nearby = [entry.name for entry in path.parent.glob("*")]
        raise InputError(f"There is no file {path}.{did_you_mean(path.name, nearby)}")
    size = path.stat().st_size
    options.check_size(size)
    if size > MEGABYTE:
        # Not every file system can map; reading works, or gives the real reason.
        with suppress(OSError, ValueError), pa.memory_map(str(path)) as mapped:
            return mapped.read_buffer()
    with path.open("rb") as stream:
        return _read_stream(stream, options)


def _read_stream(stream: IO[bytes] | IO[str], options: ReadOptions) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    while block := stream.read(MEGABYTE):
        sink.write(block.encode(options.encoding or "utf-8") if isinstance(block, str) else block)
        options.check_size(sink.tell())
    return sink.getvalue()


def _unpack(data: pa.Buffer, unpacker: _Unpacker, options: ReadOptions) -> pa.Buffer:
    sink, measured = pa.BufferOutputStream(), False
    errors = (OSError, EOFError, zlib.error, lzma.LZMAError)
    with refusing_damage("compressed", *errors), unpacker(pa.BufferReader(data)) as stream:
        while block := stream.read(MEGABYTE):
            sink.write(block)
            options.check_unpacked(sink.tell())
            # Real tables seldom pack this well: learn the size before filling memory.
            if not measured and sink.tell() > 30 * data.size:
                beyond = min(options.max_unpacked_mb * MEGABYTE + 1, sys.maxsize)
                with unpacker(pa.BufferReader(data)) as ahead:
                    options.check_unpacked(ahead.seek(int(beyond)))
                measured = True
    return sink.getvalue()


@contextmanager
def refusing_damage(kind: str, *errors: type[Exception]) -> Iterator[None]:
    """Turn a library's errors about a broken file into an `InputError`."""
    try:
        yield
    except errors as error:
        found = f"The {kind} file is damaged or cut short ({str(error).strip()})."
        raise InputError(f"{found} Copy or save it again.") from None
