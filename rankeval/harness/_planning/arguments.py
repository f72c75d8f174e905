"""Checks on the plain arguments of the harness."""

import math
from numbers import Integral, Real

from rankeval.exceptions import InputError, either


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
