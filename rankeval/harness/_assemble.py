"""A result from the outcomes of its fits, fresh or read from a store."""

import os
from collections.abc import Mapping

from rankeval.harness._records import HeldOut, Outcome, Run
from rankeval.harness._results import BenchmarkResult
from rankeval.harness._storage.store import Store
from rankeval.harness._summary.folds import fold_table
from rankeval.harness._summary.notes import outcome_notes


def assemble(
    run: Run, outcomes: Mapping[str, Outcome], tests: Mapping[str, HeldOut]
) -> BenchmarkResult:
    """Lay outcomes out in the order of the run, whatever order they arrived in."""
    absent = Outcome("missing", "The run stopped before this fit finished.")
    found = [outcomes.get(fold.key, absent) for fold in run.folds]
    scored = {
        number: (tests[fold.test_key], outcome)
        for number, (fold, outcome) in enumerate(zip(run.folds, found, strict=True))
        if outcome.scores is not None
    }
    return BenchmarkResult(
        folds=fold_table(run, found),
        datasets={info.name: info for info in run.datasets},
        learners={info.name: info for info in run.learners},
        metrics={info.name: info for info in run.metrics},
        notes=(*run.notes, *outcome_notes(run, found)),
        reused=run.reused,
        settings=run.settings,
        versions=run.versions,
        command=run.command,
        started=run.started,
        _scored=scored,
    )


def load_results(path: str | os.PathLike[str], run: int | None = None) -> BenchmarkResult:
    """Read a run from a store, finished or not. Neither its data nor its learners are needed.

    Parameters
    ----------
    path
        A file that was given to ``benchmark`` as ``store``. Reading never changes it.
    run
        Which of the calls that used the store, counted from 1; by default the latest.

    Returns
    -------
    BenchmarkResult
        In an unfinished run, the fits not yet done have the status "missing".

    Examples
    --------
    >>> import tempfile
    >>> from rankeval import benchmark
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = f"{folder}/runs.db"
    ...     _ = benchmark(["column:bmi"], ["diabetes"], n_jobs=1, store=path, progress=False)
    ...     load_results(path).folds["status"].tolist()
    ['ok', 'ok', 'ok', 'ok', 'ok']
    """
    with Store(path, create=False) as store:
        record = store.run(run)
        outcomes = store.outcomes({fold.key for fold in record.folds})
        return assemble(record, outcomes, store.tests({fold.test_key for fold in record.folds}))
