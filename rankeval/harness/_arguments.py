"""Checks on the plain arguments of the harness."""

import math
from numbers import Integral, Real

from rankeval.metrics._errors import InputError


def whole_number(argument: str, value: object, least: int, most: int | None = None) -> int:
    """The value as an int, if it is a whole number in range."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= least and (most is None or number <= most):
            return number
    limits = f"of at least {least}" if most is None else f"from {least} to {most}"
    raise InputError(f"{argument} must be a whole number {limits}; got {value!r}.")


def time_limit(timeout: object) -> float | None:
    """The timeout in seconds, or None for no limit."""
    if timeout is None:
        return None
    if isinstance(timeout, Real) and not isinstance(timeout, bool) and float(timeout) > 0:
        return None if math.isinf(timeout) else float(timeout)
    raise InputError(f"timeout must be a positive number of seconds, or None; got {timeout!r}.")


def job_count(n_jobs: object, threads: int) -> int:
    """How many fits run at once. As in joblib, -1 fills the cores and -2 leaves one place free."""
    from joblib import cpu_count

    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, Integral) or isinstance(n_jobs, bool) or int(n_jobs) == 0:
        raise InputError(
            f"n_jobs must be a positive whole number, or -1 for every core; got {n_jobs!r}."
        )
    jobs = int(n_jobs)
    return jobs if jobs > 0 else max(1, int(cpu_count()) // threads + 1 + jobs)
