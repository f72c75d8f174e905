"""The one decorator for compiled kernels.

A cached kernel does not notice a change in another file, so it calls only kernels in its own.
`parallel=True` is never used, because its thread pool kills forked children.
"""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Indices = NDArray[np.uint32]

_F = TypeVar("_F", bound=Callable[..., Any])


def kernel(function: _F) -> _F:
    """Compile on first use, release the GIL, and cache the code where a folder is writable."""
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    # numba raises RuntimeError where it finds no folder to write to.
    with contextlib.suppress(RuntimeError):
        compiled.enable_caching()
        _survive_failed_writes(compiled)
    return cast(_F, compiled)


def _survive_failed_writes(compiled: Any) -> None:
    """A full disk must cost only the cache: numba lets the OSError end the user's call."""
    cache = getattr(compiled, "_cache", None)
    if cache is None:
        return
    save = cache.save_overload

    def try_to_save(*arguments: Any) -> None:
        with contextlib.suppress(OSError):
            save(*arguments)

    cache.save_overload = try_to_save
