"""The columns to score, from one table or several, with those that other tables bring by id."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from rankeval._utils import listed, quoted
from rankeval.exceptions import InputError, Message, Note
from rankeval.scoring._join import as_text, at_places, pair_rows
from rankeval.tables import (
    LoadedTable,
    ReadOptions,
    Source,
    load_table,
    relation_column,
    select_columns,
)

OneTable: TypeAlias = pd.DataFrame | Source
Tables: TypeAlias = OneTable | Sequence[OneTable] | Mapping[str, OneTable]

# With several tables, this name stands for the one that a row came from.
FILE = "file"


@dataclass(frozen=True)
class Asked:
    """The columns as the caller named them. `roles` has within, cluster, weight and fold."""

    labels: Sequence[str]
    scores: Sequence[str]
    roles: Mapping[str, str | None]
    on: Sequence[str]
    event: Sequence[str]
    relation: Sequence[str]
    order: Sequence[str]


@dataclass
class Gathered:
    """All rows, missing values and all, with the columns' names as `frame` has them."""

    frame: pd.DataFrame
    labels: list[str]
    scores: list[str]
    roles: dict[str, str | None]
    notes: list[Note] = field(default_factory=list)


def gather(table: Tables, join: Tables | None, asked: Asked, options: ReadOptions) -> Gathered:
    """Several tables are stacked, and each is a group. Then `join`'s columns are added."""
    mains, others = _by_name(table, "table"), {} if join is None else _by_name(join, "join")
    if bool(others) != bool(asked.on):
        raise InputError.of(
            "{@join} and {@on} go together: rows are paired by an id column, never by position."
        )
    is_file = {FILE} if len(mains) > 1 else set()
    by_file = [role for role, name in asked.roles.items() if name in is_file]
    roles = {role: None if role in by_file else name for role, name in asked.roles.items()}
    reader = _Reader(replace(asked, roles=roles), options, [*mains.values(), *others.values()])
    keys = [key for key in asked.on if key not in is_file]
    loaded = {name: reader.main(name, own, keys) for name, own in mains.items()}
    joined = {name: reader.joined(name, own) for name, own in others.items()}
    if joined:
        headers = [name for own in (*loaded.values(), *joined.values()) for name in own.header]
        select_columns([*asked.scores, *filter(None, roles.values())], [*dict.fromkeys(headers)])
    if (by_file or is_file & {*asked.on}) and any(FILE in own.header for own in loaded.values()):
        raise InputError(
            f"{FILE!r} could be each row's file, or the column of that name. Rename it."
        )

    found, names = _stack(list(loaded.values()), roles)
    found.notes += _notes_of([*loaded.items(), *joined.items()])
    if len(mains) > 1:
        files = np.repeat(list(mains), [len(own.frame) for own in loaded.values()])
        names[FILE] = _add(found, FILE, pd.Series(files))
        found.roles |= dict.fromkeys(by_file, names[FILE])
    _join_all(found, joined, names, asked.on, roles)
    if len(mains) > 1 and "fold" not in by_file:
        _group_inside(found, names[FILE])
    if found.roles["within"] and found.roles["fold"]:
        _group_inside(found, found.roles["fold"])
    return found


@dataclass(frozen=True)
class _Reader:
    """Loads the asked columns of each table. With a join, any table may lack some of them."""

    asked: Asked
    options: ReadOptions
    sources: Sequence[OneTable]

    def main(self, name: str, source: OneTable, keys: Sequence[str]) -> LoadedTable:
        asked = self.asked
        label = {"label": asked.labels, "event": asked.event, "relation": asked.relation}
        with _about(name if len(self.sources) > 1 else None):
            table = self._load(source, self.options, keys=keys, order=asked.order, **label)
            select_columns([*asked.labels, *keys], table.header)
        return table

    def joined(self, name: str, source: OneTable) -> LoadedTable:
        # A place in one file means nothing in another, where it could cut off rows of data.
        options = replace(
            self.options, sheet=None, header_row=None, skip_first=None, skip_footer=None
        )
        aside = Message(" (Options that choose a sheet or skip rows do not apply to {@join}.)")
        with _about(name, aside):
            # A pattern of scores must pass over a copy of the label.
            table = self._load(source, options, keys=self.asked.on, drop=self.asked.labels)
        with _about(name):
            select_columns(self.asked.on, table.header)
        return table

    def _load(self, source: OneTable, options: ReadOptions, **own: Any) -> LoadedTable:
        if isinstance(source, pd.DataFrame) and any(map(_is_path, self.sources)):
            options = ReadOptions(censored=options.censored)  # The rest are for the files.
        roles = self.asked.roles
        own |= {"weight": roles["weight"], "within": roles["within"], "scores": self.asked.scores}
        ids = [roles["cluster"], roles["fold"]]
        return load_table(source, options, ids=ids, optional=bool(self.asked.on), **own)


def _is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def _by_name(tables: Tables, argument: str) -> dict[str, OneTable]:
    """Files go by their stems if those differ, and other tables by their number."""
    if isinstance(tables, Mapping):
        named = {str(name): own for name, own in tables.items()}
    else:
        given: list[Any] = list(tables) if isinstance(tables, list | tuple) else [tables]
        numbers = (
            [f"{argument} {k + 1}" for k in range(len(given))] if len(given) > 1 else [argument]
        )
        paths = [str(own) if _is_path(own) else k for k, own in zip(numbers, given, strict=False)]
        if len(set(map(os.path.realpath, paths))) < len(paths):
            raise InputError(f"A file is given twice in {listed(paths)}. Give each once.")
        stems = [Path(path).stem for path in paths]
        named = dict(zip(stems if len(set(stems)) == len(stems) else paths, given, strict=True))
    if not named:
        raise InputError(f"{argument} is empty. Give a data frame or a file.")
    return named


@contextmanager
def _about(table: str | None, aside: str = "") -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if table is None:
            raise
        raise InputError.of(
            "In {table}: {error}{aside}", table=quoted(table), error=error, aside=aside
        ) from error


def _notes_of(tables: Sequence[tuple[str, LoadedTable]]) -> list[Note]:
    """Each note once, behind the names of the tables that gave it."""
    owners: dict[Note, list[str]] = {}
    for name, table in tables:
        for note in table.notes:
            owners.setdefault(note, []).append(name)
    if len(tables) == 1:
        return list(owners)
    return [note.after("In {tables}: ", tables=listed(own, 3)) for note, own in owners.items()]


def _stack(
    tables: Sequence[LoadedTable], roles: Mapping[str, str | None]
) -> tuple[Gathered, dict[str, str]]:
    """The rows of all tables, and each asked name's column, as the first to have it spells it."""
    names = {asked: name for own in reversed(tables) for asked, name in own.names.items()}
    frames, labels, scores = [], dict[str, None](), dict[str, None]()
    for own in tables:
        same = {name: names[asked] for asked, name in own.names.items()}
        same |= {relation_column(name): relation_column(same[name]) for name in own.labels}
        frames.append(own.frame.rename(columns=same))
        labels |= dict.fromkeys(same[name] for name in own.labels)
        scores |= dict.fromkeys(same[name] for name in own.scores)
    found = {role: name and names.get(name) for role, name in roles.items()}
    for role in ("within", "cluster", "fold"):
        holders = [rows for rows in frames if found[role] in rows]
        if len({rows[found[role]].dtype.kind == "O" for rows in holders}) > 1:
            for rows in holders:  # Or the number 1 and the text "1" would be two ids.
                rows[found[role]] = as_text(rows[found[role]])
    frame = pd.concat(frames, ignore_index=True)
    return Gathered(frame, list(labels), list(scores), found), names


def _join_all(
    found: Gathered,
    tables: Mapping[str, LoadedTable],
    names: Mapping[str, str],
    on: Sequence[str],
    roles: Mapping[str, str | None],
) -> None:
    """Add the other tables' scores, and their column for any role that has none yet."""
    brought = Counter(name for own in tables.values() for name in own.scores)
    # Predictions often have the label's name, which must not then be scored against itself.
    found.scores = [name for name in found.scores if not (name in brought and name in found.labels)]
    for table, own in tables.items():
        wanted = {role: own.names[name] for role, name in roles.items() if name in own.names}
        wanted = {role: name for role, name in wanted.items() if found.roles[role] is None}
        if not own.scores and not wanted:
            raise InputError(
                f"{quoted(table)} has none of the scores. Its columns are {listed(own.header)}."
            )
        ids = own.frame[[own.names[name] for name in on]]
        places, notes = pair_rows(found.frame[[names[name] for name in on]], ids, table)
        found.notes += notes
        for role, name in wanted.items():
            found.roles[role] = _add(found, name, at_places(own.frame[name], places))
        for name in own.scores:
            is_shared = brought[name] > 1 or name in found.frame
            column = at_places(own.frame[name], places)
            found.scores.append(_add(found, f"{table}:{name}" if is_shared else name, column))


def _add(found: Gathered, name: str, column: pd.Series) -> str:
    """Add a column, and return its name, which gains a mark if it is taken."""
    while name in found.frame:
        name += "'"
    found.frame = pd.concat([found.frame, column.rename(name)], axis=1)
    return name


def _group_inside(found: Gathered, outer: str) -> None:
    """Let no group reach over two files or folds, whose scores need not be on one scale."""
    inner = found.roles["within"] = found.roles["within"] or outer
    pairs = found.frame[[outer]].assign(**{inner: found.frame[inner]})
    if not pairs.dropna().drop_duplicates()[inner].duplicated().any():
        return
    both = pairs[outer].astype("string") + ": " + pairs[inner].astype("string")
    found.roles["within"] = _add(found, f"{outer} and {inner}", both)
    template = (
        "Some values of {inner!r} occur in more than one {outer}, so each {outer} and {inner} "
        "together make a group."
    )
    if found.roles["cluster"] or found.roles["fold"]:
        found.notes.append(Note.info("split-groups", template, inner=inner, outer=outer))
    else:
        template += (
            " These are taken as independent; if they are not, name {inner!r} in {@cluster}."
        )
        found.notes.append(Note("split-groups", template, inner=inner, outer=outer))
