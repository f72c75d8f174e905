"""The table with a row for each fold."""

from collections.abc import Sequence

import pandas as pd

from rankeval.harness._records import Outcome, Run

_TIMINGS = ("fit_seconds", "predict_seconds", "tune_seconds")


def fold_table(run: Run, outcomes: Sequence[Outcome]) -> pd.DataFrame:
    """`BenchmarkResult.folds`, from outcomes in the order of ``run.folds``."""
    schemes = {info.name: info.scheme for info in run.datasets}
    table = pd.DataFrame(
        {
            "dataset": fold.dataset,
            "learner": fold.learner,
            "split": fold.split,
            "status": outcome.status,
            "error": str(outcome.error),
            **{metric.name: outcome.values.get(metric.key) for metric in run.metrics},
            **{name: getattr(outcome, name) for name in _TIMINGS},
            "n_train": fold.n_train,
            "n_test": fold.n_test,
            "seed": fold.seed,
            "chosen": dict(outcome.chosen),
            "scheme": schemes[fold.dataset],
            "traceback": outcome.traceback,
        }
        for fold, outcome in zip(run.folds, outcomes, strict=True)
    )
    numbers = [*(metric.name for metric in run.metrics), *_TIMINGS]
    return table.astype(dict.fromkeys(numbers, "float64"))
