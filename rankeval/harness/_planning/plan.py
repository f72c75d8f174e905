"""Everything that a run will do, checked and keyed before any of it starts."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from rankeval.exceptions import InputError, RankevalWarning, TiedLabelsWarning, warn
from rankeval.harness._dataset import ROLES, Data, Dataset, numbers_of, prepare
from rankeval.harness._planning.fingerprint import digest
from rankeval.harness._planning.learners import PreparedLearner, serialize
from rankeval.harness._planning.screening import (
    NO_SCALE,
    broken_groups,
    leaks,
    repeated_rows,
    try_metrics,
    unused_dates,
)
from rankeval.harness._planning.sources import Sources
from rankeval.harness._planning.splits import can_repeat, make_splits
from rankeval.harness._planning.tasks import METRICS, Task
from rankeval.harness._records import COLUMNS, DatasetInfo, Fold, MetricInfo, TestRows
from rankeval.metrics import Metric, get_metric


@dataclass(frozen=True)
class Settings:
    """The checked arguments that shape the tasks."""

    cv: Any
    repeats: int
    seed: int
    tune: int
    inner_cv: int
    threads: int
    timeout: float | None


@dataclass
class Plan:
    """The cells of a run, a task for each distinct one, and the objects that tasks name."""

    settings: Settings
    prepared: list[PreparedLearner]
    sources: Sources
    metrics: dict[str, Metric] = field(default_factory=dict)
    metric_infos: list[MetricInfo] = field(default_factory=list)
    datasets: list[DatasetInfo] = field(default_factory=list)
    cells: list[Fold] = field(default_factory=list)
    tasks: dict[str, Task] = field(default_factory=dict)
    objects: dict[str, Any] = field(default_factory=dict)
    tests: dict[str, TestRows] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def make_plan(
    prepared: list[PreparedLearner],
    datasets: Mapping[str, Dataset],
    metrics: Iterable[str],
    settings: Settings,
    sources: Sources,
) -> Plan:
    """Plan the run, and warn of what its reader should know."""
    plan = Plan(settings, prepared, sources)
    plan.objects = {learner.key: learner.candidates for learner in prepared}
    plan.objects[METRICS] = {}
    for name in [metrics] if isinstance(metrics, str) else metrics:
        if name in COLUMNS:
            raise InputError(f"A metric cannot be named {name!r}, as a column of the results is.")
        _add_metric(plan, name)
    if not plan.metrics:
        raise InputError("metrics is empty. Name at least one, such as 'iauc'.")
    for name, dataset in datasets.items():
        with _naming(name):
            _add_dataset(plan, name, dataset)
    _check_columns(plan)
    if tied := [repr(info.name) for info in plan.datasets if info.tied_labels]:
        _add_metric(plan, "cma")
        listed = ", ".join(tied[:5]) + (f" and {len(tied) - 5} more" if len(tied) > 5 else "")
        _caution(
            plan,
            f"The labels of {listed} are heavily tied. IAUC never compares neighbouring levels, "
            "so it ignores many of the pairs. cma counts them, and is given beside it.",
            TiedLabelsWarning,
        )
    unitless = [repr(learner.info.name) for learner in prepared if learner.unitless]
    if unitless and any(info.name == "mse" for info in plan.metric_infos):
        plan.notes.append(
            f"The scores of {', '.join(unitless)} are ranks with no unit, so {NO_SCALE}. "
            "learners.Calibrated puts a ranker on the label's scale."
        )
    if settings.tune and (untuned := [repr(e.info.name) for e in prepared if not e.info.tuned]):
        plan.notes.append(f"Not tuned, for want of a search space: {', '.join(untuned)}.")
    return plan


def _check_columns(plan: Plan) -> None:
    """Refuse a raw feature that no data set has. One that only some have fails on the others."""
    tables = [data.X for data in plan.objects.values() if isinstance(data, Data)]
    for column in (learner.column for learner in plan.prepared if learner.column is not None):
        errors = []
        for table in tables:
            try:
                column.fit(table)
            except InputError as error:
                errors.append(error)
        if len(errors) == len(tables):
            raise errors[0]


@contextmanager
def _naming(dataset: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Data set {dataset!r}: {error}") from error


def _caution(plan: Plan, note: str, category: type[Warning] = RankevalWarning) -> None:
    plan.notes.append(note)
    warn(note, category)


def _add_metric(plan: Plan, name: str) -> None:
    metric = get_metric(name)
    if any(info.name == metric.name for info in plan.metric_infos):
        return
    key, (blob,), _ = serialize(f"Metric {name!r}", [metric], plan.sources)
    key = f"{metric.name}:{key[:16]}"
    plan.metrics[key] = metric
    plan.objects[METRICS][key] = blob
    low, high = (float(end) if math.isfinite(end) else None for end in metric.bounds)
    plan.metric_infos.append(
        MetricInfo(metric.name, key, bool(metric.higher_is_better), low, high, metric.chance)
    )


def _add_dataset(plan: Plan, name: str, dataset: Dataset) -> None:
    settings = plan.settings
    data = prepare(dataset)
    tuning = any(learner.info.tuned for learner in plan.prepared)
    splits, scheme = make_splits(
        data, settings.cv, settings.repeats, settings.seed, settings.inner_cv if tuning else None
    )
    tested = np.unique(np.concatenate([split.test for split in splits]))
    tied = try_metrics(plan.metrics.values(), data, tested)
    tests = [split.test for split in splits]
    for finding in (
        *leaks(data),
        *repeated_rows(data),
        *unused_dates(dataset, data),
        *broken_groups(data, tests),
    ):
        _caution(plan, f"In {name!r}, {finding}")
    if settings.repeats > 1 and not can_repeat(data, settings.cv):
        plan.notes.append(f"repeats does not apply to {name!r}, whose splits are fixed: {scheme}.")
    plan.datasets.append(_describe(name, dataset, data, scheme, len(splits), tied))

    data_key = digest(vars(data))
    plan.objects[data_key] = data
    keyed, row_numbers = [], numbers_of(dataset, len(data.y))
    for number, split in enumerate(splits):
        # The seed depends on the split alone, so no learner's presence changes another's.
        seed = int(np.random.SeedSequence([settings.seed, number]).generate_state(1)[0] >> 1)
        shown = row_numbers[split.test]
        outer_key, test_key = digest(split.train, split.test), digest(data_key, split.test, shown)
        split_key = digest(outer_key, split.inner)
        plan.objects[split_key] = split
        plan.tests[test_key] = shown, data.y[split.test]
        cell = Fold(name, "", number, seed, len(split.train), len(split.test), "", test_key)
        keyed.append((cell, outer_key, split_key))
    for learner in plan.prepared:
        for cell, outer_key, split_key in keyed:
            # Other metrics can be taken from stored predictions; the one that tunes shapes them.
            rows = (split_key, plan.metric_infos[0].key) if learner.info.tuned else outer_key
            key = digest(data_key, rows, learner.key, cell.seed, settings.threads)
            plan.cells.append(replace(cell, learner=learner.info.name, key=key))
            task = Task(key, data_key, split_key, learner.key, cell.seed, settings.timeout)
            plan.tasks.setdefault(key, task)


def _describe(
    name: str, dataset: Dataset, data: Data, scheme: str, splits: int, tied: bool
) -> DatasetInfo:
    features = data.X.columns if isinstance(data.X, pd.DataFrame) else range(data.X.shape[1])
    roles = {role: getattr(dataset, role) for role in ROLES}
    return DatasetInfo(
        name=name,
        rows=len(data.y),
        features=tuple(map(str, features)),
        scheme=scheme,
        splits=splits,
        label=_column_name(dataset.y),
        roles={role: _column_name(given) for role, given in roles.items() if given is not None},
        lower_is_better=bool(dataset.lower_is_better),
        tied_labels=tied,
    )


def _column_name(given: Any) -> str | None:
    name = given if isinstance(given, str) else getattr(given, "name", None)
    return None if name is None else str(name)
