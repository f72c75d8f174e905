"""Columns that seem to say which labels are limits, though the user has not named them so."""

import re
from collections.abc import Sequence

import pandas as pd

from rankeval._utils import quoted
from rankeval.exceptions import InputError, Note, option
from rankeval.tables._cells.arrays import MISSING_IN_TEXT
from rankeval.tables._cells.column import Role
from rankeval.tables._formats.raw import RawTable
from rankeval.tables._roles import Selection

_SIGN = re.compile(r"[<>]{1,2}=?|==?|[≤≥~]")
_QUALIFIERS = {"modifier", "qualifier", "relation", "operator", "prefix", "sign", "mod"}
_EVENTS = {"event", "censored", "censor", "censoring", "cens", "cnsr", "observed", "fustat"}
# These are ordinary features, except beside a label that is a time.
_OUTCOMES = {"status", "stat", "delta", "dead", "death", "died", "deceased", "alive", "outcome"}
_OUTCOMES |= {"failure", "failed", "fail", "relapse", "recur", "recurrence", "churn", "churned"}
_FILLERS = {"is", "has", "flag", "indicator", "vital", "survival", "surv", "os", "pfs", "dfs"}
_TIME = re.compile(
    r"time|\b(days?|weeks?|months?|years|duration|surv\w*|follow\w*|tenure|os|[pdr]fs)\b"
)


def lookalike_notes(
    table: RawTable, selection: Selection, frame: pd.DataFrame, labels: Sequence[str]
) -> list[Note]:
    """Warn of each column that looks like the event or the relation of one of these labels."""
    labels = [label for label in labels if frame[label].dtype.kind in "iuf"]
    header, notes = selection.header, []
    named = {*selection.places[Role.MARK], *selection.places[Role.LABEL]}
    others = [index for index in range(len(header)) if labels and index not in named]
    unranked = (k for k in others if not selection.roles.get(k, Role.ANY).is_ranked)
    signs = {index for index in unranked if _are_signs(_distinct(table.sample(index)))}
    for label in labels:
        suspects = {k: _suspected(header[k], label, k in signs, header) for k in others}
        for index, keyword in suspects.items():
            distinct = _cells_beside(table, index, frame[label]) if keyword else set()
            if _are_signs(distinct):
                keyword, fits = "relation", bool(distinct - {"=", "==", "~"})
            else:
                fits = 2 <= len(distinct) <= 4
            if keyword and fits:
                notes.append(_note(header[index], label, keyword, index in selection.roles))
    return notes


def _cells_beside(table: RawTable, index: int, label: pd.Series) -> set[str]:
    """A column's different cells in the rows that have a label."""
    try:
        cells = pd.Series(table.read([index], ())[0].to_numpy())
        return _distinct(cells[label.notna()].dropna().unique().tolist())
    except (InputError, TypeError):  # A column that was not asked for must not stop the reading.
        return set()


def _distinct(cells: Sequence[object]) -> set[str]:
    return {str(cell).strip("'\" ") for cell in cells} - {*MISSING_IN_TEXT, "None"}


def _are_signs(distinct: set[str]) -> bool:
    return bool(distinct) and all(map(_SIGN.fullmatch, distinct))


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower()))


def _suspected(name: str, label: str, holds_signs: bool, header: Sequence[str]) -> str | None:
    """The role that a column's name and first cells suggest, if any."""
    words, own = _words(name), _words(label)
    rest = words - own - _FILLERS
    if holds_signs or (rest and rest <= _QUALIFIERS):
        # "MDR1 modifier" belongs to the column "MDR1", if there is one, and not to "HLM".
        stem = rest - _QUALIFIERS
        owned = stem and any(stem <= _words(other) for other in header if other != name)
        return None if owned else "relation"
    if _is_time(label):
        return "event" if rest and rest <= _EVENTS | _OUTCOMES else None
    return "event" if rest and rest <= _EVENTS and not any(map(_is_time, header)) else None


def _is_time(name: str) -> bool:
    return bool(_TIME.search(" ".join(_words(name))))


def _note(name: str, label: str, keyword: str, is_read: bool) -> Note:
    return Note(
        "unnamed-censoring",
        "{name} seems to say which values of {label} are only limits. If so, pass {remedy}: "
        "without it, limits count as measurements{leak}.",
        name=quoted(name),
        label=quoted(label),
        remedy=option(keyword, name),
        leak=", and as a feature the column gives the label away" * is_read,
    )
