"""Checks on the plain arguments of the harness."""

import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any, Protocol, runtime_checkable

from numpy.typing import ArrayLike

from rankeval._utils import Array, check_count
from rankeval.exceptions import InputError, either, option


@runtime_checkable
class Splitter(Protocol):
    def split(self, X: Any, y: Any, groups: Any, /) -> Iterable[tuple[Array, Array]]: ...


Splits = int | Splitter | Iterable[tuple[ArrayLike, ArrayLike]]
# The same once it is checked, when every data set can read the pairs again.
Scheme = int | Splitter | list[tuple[ArrayLike, ArrayLike]]


def check_cv(cv: Splits) -> Scheme:
    if not isinstance(cv, str):
        if isinstance(cv, Splitter):
            return cv
        if isinstance(cv, Iterable):
            return list(cv)
    return check_count(option("cv"), cv, 2)


def time_limit(timeout: object) -> float | None:
    """The timeout in seconds, or None for no limit."""
    if timeout is None:
        return None
    if isinstance(timeout, Real) and not isinstance(timeout, bool) and float(timeout) > 0:
        return None if math.isinf(timeout) else float(timeout)
    text = "{@timeout} must be a positive number of seconds{other}; got {value!r}."
    raise InputError.of(text, other=either(", or None", ""), value=timeout)


def job_count(n_jobs: object, threads: int) -> int:
    """How many fits run at once. As in joblib, -1 fills the cores and -2 leaves one place free."""
    from joblib import cpu_count

    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, Integral) or isinstance(n_jobs, bool) or int(n_jobs) == 0:
        text = "{@n_jobs} must be a positive whole number, or -1 for every core; got {value!r}."
        raise InputError.of(text, value=n_jobs)
    jobs = int(n_jobs)
    return jobs if jobs > 0 else max(1, int(cpu_count()) // threads + 1 + jobs)


def as_notes(given: str | Iterable[object]) -> list[str]:
    """A user's notes as text. One that is a `Note` stays one."""
    given = [given] if isinstance(given, str) else given
    return [note if isinstance(note, str) else str(note) for note in given]
