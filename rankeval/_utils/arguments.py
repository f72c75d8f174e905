"""Checks on plain arguments. A name made by `option` is a flag on the command line."""

import difflib
from collections.abc import Iterable
from numbers import Integral, Real

from rankeval.exceptions import InputError, option


def did_you_mean(name: object, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the near matches; empty if there are none."""
    spelled = {choice.casefold(): choice for choice in known}
    near = difflib.get_close_matches(str(name).casefold(), spelled, n=3)
    return f" Did you mean {' or '.join(repr(spelled[key]) for key in near)}?" if near else ""


def check_choice(name: str, value: object, choices: Iterable[str]) -> None:
    """Refuse a value that is not one of the choices."""
    known = list(choices)
    if not isinstance(value, str) or value not in known:
        found = f"{', '.join(map(repr, known))}; got {value!r}.{did_you_mean(value, known)}"
        raise InputError.of("{name} must be one of {found}", name=name, found=found)


def check_count(name: str, value: object, least: int, most: int | None = None) -> int:
    """The value as an int, if it is a whole number in range."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= least and (most is None or number <= most):
            return number
    limits = f"of at least {least}" if most is None else f"from {least} to {most}"
    found = f"{limits}; got {value!r}"
    raise InputError.of("{name} must be a whole number {found}.", name=name, found=found)


def check_confidence(value: object, keyword: str = "confidence") -> None:
    """Refuse a level, of an interval or a test, that is not strictly between 0 and 1."""
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        template = "{name} must be between 0 and 1; got {value!r}."
        raise InputError.of(template, name=option(keyword), value=value)


def as_names(names: object) -> tuple[str, ...]:
    """None, one name or several, as a tuple: a lone string is not a list of letters."""
    if names is None:
        return ()
    if isinstance(names, str) or not isinstance(names, Iterable):
        return (str(names),)
    return tuple(map(str, names))
