"""Column names: tidied from the header, and matched to what the user typed."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from itertools import product

from rankeval._utils import did_you_mean, listed, quoted
from rankeval.exceptions import InputError, option

_MOST_EXPLAINED = 10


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
    return re.sub(r"[ _]+", " ", _folded(name).removeprefix("#").strip() or name)


def matches(wanted: str, names: Sequence[str]) -> list[int]:
    """Positions of the names that match, by the strictest comparison that finds any."""
    keys: tuple[Callable[[str], str], ...] = (str, str.strip, _folded, _words)
    for key in keys:
        target = key(wanted)
        if found := [index for index, name in enumerate(names) if key(name) == target]:
            return found
    return []


def _by_pattern(pattern: str, names: Sequence[str]) -> list[int]:
    if not re.search(r"[*?\[]", pattern):
        return []
    # Brackets are more often a unit, as in "IC50 [nM]*", than a set of characters.
    keys: tuple[Callable[[str], str], ...] = (str, _folded)
    for key, glob in product(keys, (pattern.replace("[", "[[]"), pattern)):
        if found := [k for k, name in enumerate(names) if fnmatchcase(key(name), key(glob))]:
            return found
    return []


def is_known(wanted: str, names: Sequence[str]) -> bool:
    """Whether a name or a pattern matches any column."""
    return bool(matches(wanted, names) or _by_pattern(wanted, names))


def find_all(wanted: str, names: Sequence[str]) -> list[int]:
    """The positions that a name matches, or else that it matches as a pattern. None is an error."""
    if found := matches(wanted, names) or _by_pattern(wanted, names):
        return found
    raise _no_column([wanted], names)


def select_columns(
    wanted: Iterable[str], names: Sequence[str], skip: Container[int] = ()
) -> list[int]:
    """The positions of names and of patterns such as ``esm*``. An exact name wins.

    A pattern passes over the positions in `skip`, which have another role.

    >>> select_columns(["y", "esm*"], ["esm1", "y", "esm2", "esm_fold"], skip={3})
    [1, 0, 2]
    """
    chosen = []
    for name in wanted:
        if matches(name, names):
            chosen.append(find_column(name, names))
        elif free := [index for index in find_all(name, names) if index not in skip]:
            repeated = {each for each, uses in Counter(names).items() if uses > 1}
            chosen += [find_column(names[k], names) if names[k] in repeated else k for k in free]
        else:
            found = listed([names[index] for index in find_all(name, names)])
            raise InputError(f"{quoted(name)} matches only columns with another role: {found}.")
    return list(dict.fromkeys(chosen))


def check_known(wanted: Iterable[str], names: Sequence[str]) -> None:
    """Refuse, all at once, the names and patterns that match no column."""
    exact = set(names)
    if absent := [n for n in dict.fromkeys(wanted) if n not in exact and not is_known(n, names)]:
        raise _no_column(absent, names)


def _no_column(absent: Sequence[str], names: Sequence[str]) -> InputError:
    first, rest = absent[:_MOST_EXPLAINED], absent[_MOST_EXPLAINED:]
    found = " ".join(_absence(wanted, names) for wanted in first)
    more = f" Also missing: {listed(rest, 100)}." if rest else ""
    return InputError(f"{found}{more} The columns are {listed(names, 30)}.")


def _absence(wanted: str, names: Sequence[str]) -> str:
    stem, near = wanted.strip().strip("*?"), did_you_mean(wanted.strip(), names)
    if is_pattern := stem != wanted.strip():
        # Compared with whole names, a short stem would be near to none.
        starts = get_close_matches(stem.lower(), {name[: len(stem)].lower() for name in names})
        alike = [name for name in names if name[: len(stem)].lower() in starts]
        near = f" The nearest are {listed(alike, 3)}." if alike else near
    return f"There is no column {'that matches ' * is_pattern}{quoted(wanted)}.{near}"


def find_column(wanted: str, names: Sequence[str]) -> int:
    """The position of the one column that the user means."""
    if not (found := matches(wanted, names)):
        raise _no_column([wanted], names)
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
