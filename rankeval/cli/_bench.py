"""`rankeval bench`."""

import functools
from pathlib import Path
from typing import Annotated

import typer

from rankeval.cli import _flags as flags
from rankeval.cli._flags import columns, running, splitting
from rankeval.cli._output import Output, exit_if_failed
from rankeval.cli._specs import allow_local_modules
from rankeval.cli._terminal import tell_notes
from rankeval.exceptions import InputError

_entering = functools.partial(flags.flag, "Learners and data sets")


def bench(
    context: typer.Context,
    file: Annotated[
        str | None,
        typer.Argument(metavar="FILE", help="A table, or -. Without one, the built-in data sets."),
    ] = None,
    *,
    roles: flags.FileColumns,
    lower_is_better: Annotated[
        list[str] | None,
        columns("COL", "The label or a baseline, if its low values rank first. Repeatable."),
    ] = None,
    learner: Annotated[
        list[str] | None,
        _entering("SPEC", "crank, 'crank(max_depth=3)' or module:Class. Repeatable."),
    ] = None,
    baseline: Annotated[
        list[str] | None, _entering("COL", "A raw column that competes too. Repeatable.")
    ] = None,
    dataset: Annotated[
        list[str] | None, _entering("NAME", "A built-in data set. Repeatable.")
    ] = None,
    tune: Annotated[int, _entering("N", "Random settings to try for each learner.")] = 0,
    cv: Annotated[int | None, splitting("N", "The number of folds; 5 by default.")] = None,
    repeats: Annotated[int, splitting("N", "How often to shuffle and run the folds.")] = 1,
    inner_cv: Annotated[int, splitting("N", "The inner folds of --tune.")] = 3,
    seed: Annotated[int, splitting("N", "Fixes the splits, the search and the learners.")] = 0,
    metric: flags.Metrics = None,
    jobs: flags.Jobs = -1,
    threads: Annotated[int, running("N", "The threads that each fit may use.")] = 1,
    timeout: flags.Timeout = None,
    store: Annotated[Path | None, running("FILE", "Keep each result here, and resume.")] = None,
    rerun: Annotated[
        list[str] | None, running("NAME", "Run this learner again despite the store. Repeatable.")
    ] = None,
    scheduler: Annotated[str | None, running("ADDRESS", "Run on this Dask scheduler.")] = None,
    table: flags.WhichBenchTable = None,
    destination: Output,
    reading: flags.Reading,
) -> None:
    """Compare learners on the same splits of a file, or of the built-in data sets."""
    from rankeval.cli._bench_input import plan_study
    from rankeval.harness import benchmark

    destination.check(file, roles.test, store)
    if roles.test is not None and cv is not None and not dataset:
        raise InputError("--test gives the one split, so --cv has no use. Leave one out.")
    if rerun and store is None:
        raise InputError("--rerun overrides stored results, so it needs --store.")
    allow_local_modules(learner, metric)
    study = plan_study(
        file,
        flags.given(roles, reading),
        built_in=dataset or (),
        learners=learner or (),
        baselines=baseline or (),
        lower_is_better=lower_is_better or (),
        metrics=metric or ["iauc"],
    )
    is_single = len(study.learners) < 2 or len(study.datasets or ()) == 1
    if table in ("ranks", "pairs") and is_single:
        raise InputError(f"--table {table} needs at least two learners and two data sets.")
    # Before the fits, which may take long.
    for each in (study.datasets or {}).values():
        tell_notes(getattr(each, "notes", ()))
    tell_notes(study.notes)
    result = benchmark(
        study.learners,
        study.datasets,
        metric or "iauc",
        cv=5 if cv is None else cv,
        repeats=repeats,
        seed=seed,
        n_jobs=jobs,
        timeout=timeout,
        store=store,
        tune=tune,
        inner_cv=inner_cv,
        threads=threads,
        rerun=rerun or (),
        scheduler=scheduler,
        command=context.obj,
        notes=study.notes,
    )
    destination.send(result, table)
    exit_if_failed(result)
