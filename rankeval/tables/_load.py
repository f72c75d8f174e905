"""The columns that a command asks for, by role, as a typed frame."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from rankeval._utils import as_names, quoted
from rankeval.exceptions import InputError, Note, Severity
from rankeval.tables._cells.arrays import is_blank
from rankeval.tables._cells.column import Column, Role
from rankeval.tables._cells.series import type_column
from rankeval.tables._formats.opening import open_table
from rankeval.tables._formats.raw import RawTable
from rankeval.tables._formats.source import Source
from rankeval.tables._names import find_all, find_column, tidy_names
from rankeval.tables._options import ReadOptions


@dataclass(frozen=True)
class LoadedTable:
    """A typed frame, and what the reader found on the way."""

    frame: pd.DataFrame
    names: dict[str, str]
    """Each name as it was asked for, to its column in `frame`."""
    notes: tuple[Note, ...]

    @property
    def warnings(self) -> tuple[Note, ...]:
        """The notes that tell of a guess or of lost rows."""
        return tuple(note for note in self.notes if note.severity is not Severity.INFO)


def load_table(
    source: Source,
    options: ReadOptions | None = None,
    *,
    label: str | None = None,
    scores: Sequence[str] | None = None,
    weight: str | None = None,
    time: str | None = None,
    within: str | None = None,
    ids: Sequence[str | None] = (),
    feature: Sequence[str] | None = None,
    drop: Sequence[str] | None = None,
    rest: bool = False,
) -> LoadedTable:
    """Read the named columns, and with `rest` all the others too.

    `ids` are groupings with no order (cluster, split-by). `feature` columns get whatever type
    they hold and, if there are any, stand in for the rest. `drop` columns come back as they
    are in the file, unchecked, so that `choose_features` takes the same two arguments.
    """
    options = options or ReadOptions()
    # The strictest role comes first, and wins when a column has two.
    by_role = {
        Role.WEIGHT: as_names(weight),
        Role.LABEL: as_names(label),
        Role.SCORE: as_names(scores),
        Role.TIME: as_names(time),
        Role.WITHIN: as_names(within),
        Role.ID: tuple(name for name in ids if name is not None),
        Role.ANY: as_names(feature),
    }
    notes: list[Note] = []
    table = open_table(source, options, [n for names in by_role.values() for n in names], notes)
    names = tidy_names(table.header, options.duplicates)

    roles: dict[int, Role] = {}
    resolved: dict[str, str] = {}
    for role, asked in by_role.items():
        for name in asked:
            index = find_column(name, names)
            roles.setdefault(index, role)
            resolved[name] = names[index]
    template = "Took {asked} to mean the column {column}."
    notes += [
        Note.info("column-name", template, asked=quoted(name), column=quoted(found))
        for name, found in resolved.items()
        if name != found
    ]
    named = set(roles)
    for name in as_names(drop):
        for index in find_all(name, names):
            roles.setdefault(index, Role.UNUSED)
            resolved[name] = names[index]
    if rest and not feature:
        uses = Counter(names)
        for index, name in enumerate(names):
            if index not in roles:
                roles[find_column(name, names) if uses[name] > 1 else index] = Role.ANY
    for name in options.text:
        _keep_as_text(roles, find_column(name, names), name)
    if not roles:
        raise InputError("No columns were asked for. Name at least one.")

    frame = _typed_frame(table, names, roles, named, options, notes)
    # Arrow would keep the memory that parsing used, which the caller is about to need.
    pa.default_memory_pool().release_unused()
    return LoadedTable(frame, resolved, tuple(notes))


def _keep_as_text(roles: dict[int, Role], index: int, name: str) -> None:
    role = roles.get(index)
    if role is not None and role.is_ranked:
        found = f"{quoted(name)} is the {role.value}, which cannot be text."
        raise InputError.of("{found} Take it out of {@text}.", found=found)
    if role is not None:
        roles[index] = Role.TEXT


def _typed_frame(
    table: RawTable,
    names: list[str],
    roles: dict[int, Role],
    named: set[int],
    options: ReadOptions,
    notes: list[Note],
) -> pd.DataFrame:
    indices = sorted(roles)
    cells = table.read(indices, {index for index in indices if roles[index].is_ranked})
    if len(cells[0]) == 0:
        raise InputError("The file has a header but no rows below it. Check that it is complete.")
    has_label = Role.LABEL in roles.values()
    unwanted = np.zeros(len(cells[0]), dtype=bool)
    typed = {}
    for index, values in zip(indices, cells, strict=True):
        if index not in named and not table.header[index].strip() and is_blank(values).all():
            continue
        column = Column(
            name=names[index],
            role=roles[index],
            options=options,
            marks=table.marks,
            place=table.place,
            notes=notes,
            may_be_censored=roles[index] is (Role.LABEL if has_label else Role.ANY),
            is_feature=has_label and roles[index] is Role.ANY,
            unwanted=unwanted,
        )
        typed[column.name] = type_column(values, column)
    frame = pd.DataFrame(typed, copy=False)
    if unwanted.all():
        raise InputError("No rows are left: all are censored, and those are dropped.")
    # The index keeps each row's place in the file.
    return frame[~unwanted] if unwanted.any() else frame
