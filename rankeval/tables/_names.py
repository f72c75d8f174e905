"""Column names: tidied from the header, and matched to what the user typed."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from rankeval._utils import did_you_mean, listed, quoted
from rankeval.exceptions import InputError, option


def tidy_names(header: Sequence[str], duplicates: str | None) -> list[str]:
    """Strip the names, name the blank ones as pandas does, and number repeats on request."""
    names = [name.strip() or f"Unnamed: {index}" for index, name in enumerate(header)]
    if duplicates is None:
        return names
    taken, last = set(names), dict[str, int]()
    for index, name in enumerate(names):
        if name not in last:
            last[name] = 1
            continue
        while names[index] in taken:
            last[name] += 1
            names[index] = f"{name}_{last[name]}"
        taken.add(names[index])
    return names


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _words(name: str) -> str:
    return re.sub(r"[ _]+", " ", _folded(name))


def matches(wanted: str, names: Sequence[str]) -> list[int]:
    """Positions of the names that match, by the strictest comparison that finds any."""
    keys: tuple[Callable[[str], str], ...] = (str, str.strip, _folded, _words)
    for key in keys:
        target = key(wanted)
        if found := [index for index, name in enumerate(names) if key(name) == target]:
            return found
    return []


def find_all(wanted: str, names: Sequence[str]) -> list[int]:
    """Like `matches`, but an unknown name is an error."""
    if found := matches(wanted, names):
        return found
    raise InputError(
        f"There is no column {quoted(wanted)}.{did_you_mean(wanted.strip(), names)} "
        f"The columns are {listed(names, 30)}."
    )


def find_column(wanted: str, names: Sequence[str]) -> int:
    """The position of the one column that the user means."""
    found = find_all(wanted, names)
    spellings = [names[index] for index in found]
    if len(set(spellings)) > 1:
        raise InputError(
            f"{quoted(wanted)} could be any of the columns {listed(spellings)}. "
            "Spell it exactly as the file does."
        )
    if len(found) > 1:
        raise InputError.of(
            "{found} Rename one, or pass {way} to call the second {second}.",
            found=f"Columns {found[0] + 1} and {found[1] + 1} are both named {quoted(wanted)}.",
            way=option("duplicates", "number"),
            second=quoted(spellings[0] + "_2"),
        )
    return found[0]
