"""A file, and perhaps a test file, as one frame of features and of columns that have a role."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from rankeval._utils import Mask, quoted
from rankeval.exceptions import InputError, Note
from rankeval.scoring import weight_notes
from rankeval.tables import ReadOptions, choose_features, drop_missing, find_column, load_table

_KINDS = {"M": "dates", "m": "durations", "O": "text"}


@dataclass(frozen=True)
class LabelledTable:
    """The frame's index is each row's position in its file; a test file is numbered on."""

    frame: pd.DataFrame
    roles: dict[str, str]  # from an argument of Dataset to a column
    is_test: Mask | None
    notes: list[Note]


def read_labelled(
    path: str | os.PathLike[str],
    test_path: str | os.PathLike[str] | None,
    asked: Mapping[str, str | None],
    baselines: Sequence[str],
    feature: Sequence[str] | None,
    drop: Sequence[str] | None,
    options: ReadOptions,
) -> LabelledTable:
    """``asked`` maps y, split_by, time, within and weights to names as the user typed them."""
    load = partial(
        load_table,
        options=options,
        label=asked["y"],
        weight=asked["weights"],
        time=asked["time"],
        within=asked["within"],
        ids=[asked["split_by"]],
    )
    loaded = load(path, scores=baselines, feature=feature, drop=drop, rest=True)
    roles = {role: loaded.names[name] for role, name in asked.items() if name is not None}
    label, *others = roles.values()
    if label in others:
        raise InputError(f"{quoted(label)} is the label, so it cannot also group, date or weigh.")
    features, chosen = choose_features(loaded.frame, roles.values(), feature=feature, drop=drop)
    baselines = [loaded.names[name] for name in baselines]
    if absent := [name for name in baselines if name not in features]:
        raise InputError.of(
            "The baseline {name} must be one of the features. Add it with {@feature}, or take it "
            "out of {@drop} or of the option that gives it another use.",
            name=quoted(absent[0]),
        )
    needed = [*roles.values(), *baselines]
    kept = list(dict.fromkeys([*features, *roles.values()]))
    frame, dropped = drop_missing(loaded.frame[kept], needed)
    notes, is_test = [*loaded.notes, *dropped, *chosen], None
    if test_path is not None:
        try:
            second = load(test_path, scores=baselines, feature=features)
        except InputError as error:
            raise InputError.of("In the test file: {error}", error=error) from error
        test, dropped = drop_missing(_like(frame, second.frame), needed)
        notes += [note.after("In the test file: ") for note in (*second.notes, *dropped)]
        is_test = np.arange(len(frame) + len(test)) >= len(frame)
        frame = pd.concat([frame, test.set_axis(test.index + loaded.frame.index[-1] + 1)])
    if "weights" in roles:
        notes += weight_notes(frame[roles["weights"]])
    return LabelledTable(frame.copy(deep=False), roles, is_test, notes)


def _like(train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """The test rows, with the training file's columns and their types."""
    columns = {}
    for name in train.columns:
        known, column = train[name], test.iloc[:, find_column(name, list(test.columns))]
        ours, theirs = (_KINDS.get(each.dtype.kind, "numbers") for each in (known, column))
        if column.isna().all():
            column = known.iloc[:0].reindex(column.index)
        elif ours != theirs:
            text = (
                "Column {name} holds {ours} in the training file and {theirs} in the test file. "
                "Write it in one way, or name it in {@text}."
            )
            raise InputError.of(text, name=quoted(name), ours=ours, theirs=theirs)
        columns[name] = column
    return pd.DataFrame(columns)
