"""Data written once to a nameless file, which every child process maps and none copies.

A file with no name cannot be left behind, even by ``kill -9``.
"""

import io
import mmap
import os
import pickle
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress

import cloudpickle
import numpy as np

if sys.platform == "win32":
    import msvcrt

# The start and length of a pickle, and then of each of its arrays.
Spans = tuple[tuple[int, int], ...]
Part = bytes | memoryview
Packed = Mapping[str, Sequence[Part]]

_ALIGNMENT = 64


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: object) -> object:
        # A strided array, such as a frame's block less a column, would be copied by each reader.
        if type(value) is np.ndarray and not value.flags.forc:
            return np.ascontiguousarray(value).__reduce_ex__(5)
        return super().reducer_override(value)


def pack(value: object) -> list[Part]:
    """A pickle of the value, followed by views of its arrays."""
    arrays: list[pickle.PickleBuffer] = []
    head = io.BytesIO()
    _Pickler(head, protocol=5, buffer_callback=arrays.append).dump(value)
    return [head.getvalue(), *(array.raw() for array in arrays)]


class SharedData:
    """The writer's side: packed values by key."""

    def __init__(self, packed: Packed) -> None:
        self._file = tempfile.TemporaryFile(prefix="rankeval-")  # noqa: SIM115
        try:
            self.spans = {key: tuple(map(self._write, parts)) for key, parts in packed.items()}
            self._file.flush()
        except OSError as error:
            self.close()
            raise OSError(
                f"The data cannot be written to {tempfile.gettempdir()} for the workers "
                f"({error.strerror}). Free some space there, or set TMPDIR to another folder."
            ) from error

    @property
    def handle(self) -> int:
        """What a child inherits. On Windows, the name goes once any child closes its own handle."""
        if sys.platform == "win32":
            handle = msvcrt.get_osfhandle(self._file.fileno())
            os.set_handle_inheritable(handle, True)
            return handle
        return self._file.fileno()

    def close(self) -> None:
        # Closing flushes again what a full disk refused; the file is gone all the same.
        with suppress(OSError):
            self._file.close()

    def _write(self, part: Part) -> tuple[int, int]:
        self._file.write(bytes(-self._file.tell() % _ALIGNMENT))
        return self._file.tell(), self._file.write(part)


class SharedDataReader:
    """A child's side. The arrays that it returns are read-only views of the shared file."""

    def __init__(self, handle: int) -> None:
        descriptor = handle
        if sys.platform == "win32":
            descriptor = msvcrt.open_osfhandle(handle, os.O_RDONLY)
        self._memory = memoryview(mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ))
        os.close(descriptor)

    def load(self, spans: Spans) -> object:
        head, *arrays = (self._memory[start : start + length] for start, length in spans)
        return pickle.loads(head, buffers=arrays)
