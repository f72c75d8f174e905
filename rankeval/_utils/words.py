"""Counts and users' names, as messages write them."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    """
    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(text: object) -> str:
    """A user's text, cut to a readable length, with control characters escaped."""
    whole = str(text)
    return repr(whole if len(whole) <= 60 else whole[:57] + "...")


def listed(names: Sequence[object], most: int = 12) -> str:
    """
    >>> listed(["a", "b", "c"], most=2)
    "'a', 'b' and 1 more"
    """
    shown = ", ".join(map(quoted, names[:most]))
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown
