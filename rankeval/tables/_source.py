"""A path, standard input or an open file as bytes: unpacked, and within the size limits."""

import bz2
import gzip
import lzma
import os
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from rankeval._utils import did_you_mean
from rankeval.exceptions import InputError
from rankeval.tables._options import MEGABYTE, ReadOptions

Source = str | os.PathLike[str] | IO[bytes] | IO[str]

_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}


def read_bytes(source: Source, options: ReadOptions) -> pa.Buffer:
    """The content of a source. A file on disk is mapped, not copied."""
    try:
        if isinstance(source, str) and source == "-":
            data = _read_standard_input(options)
        elif isinstance(source, str | os.PathLike):
            data = _read_path(Path(os.fsdecode(source)), options)
        elif hasattr(source, "read"):
            data = _read_stream(source, options)
        else:
            raise InputError(
                f"path must be a path, '-' or an open file; got {type(source).__name__}."
            )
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


def _read_standard_input(options: ReadOptions) -> pa.Buffer:
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError("Nothing is piped to standard input. Pipe a table in, or name a file.")
    return _read_stream(getattr(sys.stdin, "buffer", sys.stdin), options)


def _read_path(path: Path, options: ReadOptions) -> pa.Buffer:
    if not path.exists():
        path = path.expanduser()
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file in it.")
    if not path.exists():
        nearby = [entry.name for entry in path.parent.glob("*")]
        raise InputError(f"There is no file {path}.{did_you_mean(path.name, nearby)}")
    size = path.stat().st_size
    options.check_size(size)
    if size > MEGABYTE:
        try:
            with pa.memory_map(str(path)) as mapped:
                return mapped.read_buffer()
        except (OSError, ValueError):
            pass  # Not every file system can map; reading works, or gives the real reason.
    with path.open("rb") as stream:
        return _read_stream(stream, options)


def _read_stream(stream: IO[Any], options: ReadOptions) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    while block := stream.read(MEGABYTE):
        sink.write(block.encode(options.encoding or "utf-8") if isinstance(block, str) else block)
        options.check_size(sink.tell())
    return sink.getvalue()


def _unpack(data: pa.Buffer, unpacker: Callable[[Any], Any], options: ReadOptions) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    measured = False
    try:
        with unpacker(pa.BufferReader(data)) as stream:
            while block := stream.read(MEGABYTE):
                sink.write(block)
                options.check_unpacked(sink.tell())
                # Real tables seldom pack this well: learn the size before filling memory.
                if not measured and sink.tell() > 30 * data.size:
                    _measure(data, unpacker, options)
                    measured = True
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(
            f"The compressed file is damaged or cut short ({error}). Copy or save it again."
        ) from None
    return sink.getvalue()


def _measure(data: pa.Buffer, unpacker: Callable[[Any], Any], options: ReadOptions) -> None:
    size = 0
    with unpacker(pa.BufferReader(data)) as stream:
        while block := stream.read(MEGABYTE):
            size += len(block)
            options.check_unpacked(size)
