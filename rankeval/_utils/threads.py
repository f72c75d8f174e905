"""Running two pieces of work side by side, within the caller's thread limit."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_A = TypeVar("_A")
_B = TypeVar("_B")

# Below this many rows, starting a thread costs more than it saves.
MANY_ROWS = 40_000


def thread_limit() -> int:
    """How many threads may run. joblib sets both variables in its worker processes."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = [cores or 1]
    for variable in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"):
        value = os.environ.get(variable, "").partition(",")[0].strip()
        if value.isdecimal() and int(value) > 0:
            limits.append(int(value))
    return min(limits)


def both(first: Callable[[], _A], second: Callable[[], _B], rows: int) -> tuple[_A, _B]:
    """Call both, on two threads if that pays. No pool outlives the call, so forking is safe."""
    if rows < MANY_ROWS or thread_limit() < 2:
        return first(), second()
    with ThreadPoolExecutor(1, "rankeval") as pool:
        try:
            other = pool.submit(second)
        except RuntimeError:  # The process may start no more threads.
            return first(), second()
        return first(), other.result()
