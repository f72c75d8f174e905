"""The flags of `bench` as the harness's data sets and learners."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rankeval import scoring as columns
from rankeval._utils import quoted
from rankeval.exceptions import InputError
from rankeval.harness import DEFAULT_LEARNERS, Column, Dataset
from rankeval.metrics import get_metric
from rankeval.tables import (
    LoadedTable,
    ReadOptions,
    choose_features,
    drop_missing,
    find_column,
    load_table,
)

_COLUMN = "column:"
_KINDS = {"M": "dates", "m": "durations", "O": "text"}


@dataclass(frozen=True)
class FileFlags:
    """The flags that describe a file's columns, by their own names."""

    label: str | None
    split_by: str | None
    time: str | None
    gap: int | None
    within: str | None
    weight: str | None
    positive: str | None
    feature: Sequence[str] | None
    drop: Sequence[str] | None
    test: str | None

    @property
    def roles(self) -> list[str]:
        names = (self.label, self.split_by, self.time, self.within, self.weight)
        return [name for name in names if name is not None]


@dataclass(frozen=True)
class Study:
    learners: list[str | Column]
    datasets: dict[str, Any] | None
    notes: list[str]


def plan_study(
    file: str | None,
    flags: FileFlags,
    reading: Mapping[str, Any],
    *,
    built_in: Sequence[str],
    learners: Sequence[str],
    baselines: Sequence[str],
    lower_is_better: Sequence[str],
    uses_mse: bool,
) -> Study:
    """Read the file, if there is one, and name every learner."""
    specs = [spec.strip() for spec in learners or DEFAULT_LEARNERS]
    written = [spec.removeprefix(_COLUMN) for spec in specs if spec.startswith(_COLUMN)]
    raw = [*(name.removeprefix("-") for name in written), *baselines]
    lower = [*lower_is_better, *(name[1:] for name in written if name.startswith("-"))]
    if uses_mse:
        columns.check_scale(get_metric("mse"), "", (), (), reading)
    datasets: dict[str, Any] = {name: name for name in built_in}
    notes: list[str] = []
    if file is None:
        used = [f.name for f in fields(flags) if getattr(flags, f.name) not in (None, [])]
        if stray := [*used, *reading]:
            raise InputError(
                f"--{stray[0].replace('_', '-')} describes a file, but none was given. "
                "Write: rankeval bench FILE --label COL"
            )
        label, names = "the label", {name: name for name in raw}
        reverse = columns.reversed_columns(lower, raw)
    else:
        dataset, names, reverse, notes = _read(file, flags, ReadOptions(**reading), raw, lower)
        label = dataset.y
        datasets = {_name_of(file, built_in): dataset, **datasets}

    # A learner written as column:NAME has its own direction, so one column can run both ways.
    marked = columns.reversed_columns(lower_is_better, reverse)
    entered = [(names[name.removeprefix("-")], name.startswith("-")) for name in written]
    entered += [(names[name], False) for name in baselines]
    entered = list(dict.fromkeys((name, minus or name in marked) for name, minus in entered))
    for name, is_reversed in entered if uses_mse else ():
        reversed_pair = [name] * is_reversed + [label] * (label in marked)
        columns.check_scale(get_metric("mse"), label, [name], reversed_pair, reading)
    notes += columns.direction_notes(label, [names[name] for name in baselines], marked)
    models: list[str | Column] = [spec for spec in specs if not spec.startswith(_COLUMN)]
    models += [Column(name, is_reversed) for name, is_reversed in entered]
    return Study(models, datasets or None, notes)


def _name_of(file: str, taken: Sequence[str]) -> str:
    path = Path("stdin" if file == "-" else file)
    stem = Path(path.stem).stem if path.suffix.lower() in (".gz", ".bz2", ".xz") else path.stem
    return f"{stem} (file)" if stem in taken else stem


def _load(file: str, flags: FileFlags, options: ReadOptions, **more: Any) -> LoadedTable:
    roles = {role: getattr(flags, role) for role in ("label", "weight", "time", "within")}
    return load_table(file, options, ids=[flags.split_by], **roles, **more)


def _read(
    file: str, flags: FileFlags, options: ReadOptions, raw: Sequence[str], lower: Sequence[str]
) -> tuple[Dataset, dict[str, str], tuple[str, ...], list[str]]:
    """The data set, its columns by how they were asked for, the reversed ones, and notes."""
    if flags.label is None:
        raise InputError("--label is missing. Name the column that the learners should rank by.")
    loaded = _load(
        file, flags, options, scores=raw, feature=flags.feature, drop=flags.drop, rest=True
    )
    names, label = loaded.names, loaded.names[flags.label]
    roles = [names[name] for name in flags.roles]
    if label in roles[1:]:
        raise InputError(f"{quoted(label)} is the label, so it cannot also group, date or weigh.")
    features, chosen = choose_features(loaded.frame, roles, feature=flags.feature, drop=flags.drop)
    baselines = [names[name] for name in raw]
    if absent := [name for name in baselines if name not in features]:
        raise InputError(
            f"The baseline {quoted(absent[0])} must be one of the features. Add it with --feature, "
            "or take it out of --drop or of the flag that gives it another use."
        )
    kept = list(dict.fromkeys([*features, *roles]))
    frame, dropped = drop_missing(loaded.frame[kept], [*roles, *baselines])
    notes, is_test = [*loaded.notes, *dropped, *chosen], None
    if flags.test is not None:
        test, remarks = _read_test(flags.test, flags, options, frame, features, baselines)
        test, dropped = drop_missing(test, [*roles, *baselines])
        notes += [f"In the test file: {remark}" for remark in (*remarks, *dropped)]
        is_test = np.arange(len(frame) + len(test)) >= len(frame)
        frame = pd.concat([frame, test.set_axis(test.index + loaded.frame.index[-1] + 1)])
    row_numbers, frame = frame.index.to_numpy(), frame.reset_index(drop=True)

    reverse = columns.reversed_columns(lower, [label, *baselines])
    frame[label] = columns.label_column(frame[label], flags.positive, label in reverse)
    split_by, time, within, weight = (
        None if name is None else names[name]
        for name in (flags.split_by, flags.time, flags.within, flags.weight)
    )
    if weight is not None:
        notes += columns.weight_notes(frame[weight])
    design = (split_by, time, flags.gap, within, weight)
    dataset = Dataset(
        frame,
        label,
        *design,
        test=is_test,
        lower_is_better=label in reverse,
        row_numbers=row_numbers,
    )
    return dataset, names, reverse, notes


def _read_test(
    file: str,
    flags: FileFlags,
    options: ReadOptions,
    train: pd.DataFrame,
    features: Sequence[str],
    baselines: Sequence[str],
) -> tuple[pd.DataFrame, Sequence[str]]:
    """The test file, with the training file's columns and their types."""
    try:
        loaded = _load(file, flags, options, scores=baselines, feature=features)
    except InputError as error:
        raise InputError(f"In the test file: {error}") from error
    header, test = list(loaded.frame.columns), {}
    for name, known in train.items():
        column = loaded.frame.iloc[:, find_column(name, header)]
        ours, theirs = (_KINDS.get(each.dtype.kind, "numbers") for each in (known, column))
        if column.isna().all():
            column = known.iloc[:0].reindex(column.index)
        elif ours != theirs:
            raise InputError(
                f"Column {quoted(name)} holds {ours} in the training file and {theirs} in the "
                f"test file. Write it in one way, or pass --text {quoted(name)}."
            )
        test[name] = column
    return pd.DataFrame(test), loaded.notes
