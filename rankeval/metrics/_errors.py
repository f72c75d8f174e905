"""The error and the warnings that every part of the toolkit raises."""

import contextlib
import contextvars
import difflib
import sys
import warnings
from collections.abc import Iterable, Iterator
from types import FrameType


class InputError(ValueError):
    """The input cannot be used. The message says what was found and what to do."""


class RankevalWarning(UserWarning):
    """A result was computed, but there is something to know before relying on it."""


class UndefinedMetricWarning(RankevalWarning):
    """A value has no definition on this input, and is NaN."""


class TiedLabelsWarning(RankevalWarning):
    """IAUC ignores a large share of the pairs, because the labels are heavily tied."""


_QUIET = contextvars.ContextVar("quiet", default=False)


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """Hold back our warnings on this thread. `warnings.catch_warnings` would do it on all."""
    token = _QUIET.set(True)
    try:
        yield
    finally:
        _QUIET.reset(token)


def warn(message: str, category: type[Warning] = RankevalWarning) -> None:
    """Warn at the first line outside the toolkit, however deep the call is."""
    if _QUIET.get():
        return
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and _is_ours(frame):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def _is_ours(frame: FrameType) -> bool:
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    return package in ("rankeval", "learners")


def did_you_mean(name: object, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the near matches; empty if there are none."""
    spelled = {option.casefold(): option for option in known}
    near = difflib.get_close_matches(str(name).casefold(), spelled, n=3)
    return f" Did you mean {' or '.join(repr(spelled[key]) for key in near)}?" if near else ""


def check_choice(argument: str, value: object, choices: Iterable[str]) -> None:
    """Refuse a value that is not one of the choices."""
    options = list(choices)
    if not isinstance(value, str) or value not in options:
        listed = ", ".join(map(repr, options))
        raise InputError(
            f"{argument} must be one of {listed}; got {value!r}.{did_you_mean(value, options)}"
        )
