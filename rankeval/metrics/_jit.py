"""The one decorator for compiled kernels.

A cached kernel does not notice a change in another file, so it calls only kernels in its own.
`parallel=True` is never used, because its thread pool kills forked children.
"""

import contextlib
import pickle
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
        _guard_cache(compiled)
    return cast(_F, compiled)


def _guard_cache(compiled: Any) -> None:
    """Make trouble with the cache cost only a compilation.

    numba lets a full disk or a cut-off file end the user's call. And two processes that compile
    different argument types at once can file one's code under the other's name.
    """
    cache = getattr(compiled, "_cache", None)
    if cache is None:
        return
    save, load = cache.save_overload, cache.load_overload
    trouble = (OSError, EOFError, pickle.UnpicklingError)

    def try_to_save(*arguments: Any) -> None:
        with contextlib.suppress(*trouble):
            save(*arguments)

    def try_to_load(types: Any, context: Any) -> Any:
        with contextlib.suppress(*trouble):
            found = load(types, context)
            if found is not None and tuple(found.signature.args) == tuple(types):
                return found
        return None

    cache.save_overload, cache.load_overload = try_to_save, try_to_load
