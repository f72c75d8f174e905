"""The flags of `bench` as the harness's data sets and learners."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from rankeval.exceptions import InputError, option
from rankeval.harness import DEFAULT_LEARNERS, Column, Dataset
from rankeval.metrics import get_metrics
from rankeval.scoring import check_scale, direction_notes, reversed_columns
from rankeval.tables import find_column

_COLUMN = "column:"


@dataclass(frozen=True)
class Study:
    learners: list[str | Column]
    datasets: dict[str, str | Dataset] | None
    notes: list[str]


def plan_study(
    file: str | None,
    given: Mapping[str, Any],
    *,
    built_in: Sequence[str],
    learners: Sequence[str],
    baselines: Sequence[str],
    lower_is_better: Sequence[str],
    metrics: Sequence[str],
) -> Study:
    """Read the file, if there is one. `given` has keywords for `Dataset.from_file`."""
    specs = [spec.strip() for spec in learners or DEFAULT_LEARNERS]
    written = [spec.removeprefix(_COLUMN) for spec in specs if spec.startswith(_COLUMN)]
    # A learner written as column:NAME has its own direction, so one column can run both ways.
    raw = [(name.removeprefix("-"), name.startswith("-")) for name in written]
    raw += [(name, False) for name in baselines]
    names = {name: name for name, _ in raw}
    datasets: dict[str, str | Dataset] = {name: name for name in built_in}
    label, ranked = "the label", list(names)
    if file is not None:
        if "label" not in given:
            raise InputError(
                "--label is missing. Name the column that the learners should rank by."
            )
        is_lower = given["label"] in reversed_columns(lower_is_better, [given["label"], *names])
        dataset = Dataset.from_file(file, baseline=ranked, lower_is_better=is_lower, **given)
        assert isinstance(dataset.X, pd.DataFrame)
        header = list(dataset.X.columns)
        names = {name: header[find_column(name, header)] for name in names}
        label, ranked = str(dataset.y), [str(dataset.y), *names.values()]
        datasets = {_name_of(file, built_in): dataset, **datasets}
    elif given:
        text = "{flag} describes a file, but none was given. Write: rankeval bench FILE --label COL"
        raise InputError.of(text, flag=option(next(iter(given))))

    lower = reversed_columns(lower_is_better, ranked)
    columns = dict.fromkeys((names[name], minus or names[name] in lower) for name, minus in raw)
    for metric in get_metrics(metrics).values():
        for name, is_reversed in columns:
            check_scale(
                metric, label, [name], [name] * is_reversed + [label] * (label in lower), {}
            )
    models = [spec for spec in specs if not spec.startswith(_COLUMN)]
    notes = direction_notes(label, [names[name] for name in baselines], lower)
    return Study([*models, *(Column(*column) for column in columns)], datasets or None, [*notes])


def _name_of(file: str, taken: Sequence[str]) -> str:
    path = Path("stdin" if file == "-" else file)
    stem = Path(path.stem).stem if path.suffix.lower() in (".gz", ".bz2", ".xz") else path.stem
    return f"{stem} (file)" if stem in taken else stem
