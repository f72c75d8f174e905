"""One task, inside a child process: tune, fit, predict and measure."""

import pickle
import random
import time
import traceback
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from rankeval.exceptions import InputError, TiedLabelsWarning
from rankeval.harness._dataset import Data, Rows
from rankeval.harness._measure import measure
from rankeval.harness._planning.sources import Sources
from rankeval.harness._planning.splits import Split
from rankeval.harness._planning.tasks import Candidates, Task
from rankeval.harness._records import Outcome
from rankeval.metrics import as_ordered, available_metrics, model_scores, register_metric

STARTED, PREDICTED = "started", "predicted"


def run_task(
    task: Task, fetch: Callable[[str], Any], sources: Sources, report: Callable[[str], None]
) -> Outcome:
    """The task's outcome. ``report`` is told when the learner's own time starts and ends."""
    # The two contexts undo what a learner sets globally, which would reach the next one.
    with config_context(), np.errstate(), warnings.catch_warnings(record=True) as caught:
        warnings.resetwarnings()
        # The benchmark has warned of ties once, and deprecations are for a learner's author.
        for category in (TiedLabelsWarning, DeprecationWarning, PendingDeprecationWarning):
            warnings.simplefilter("ignore", category)
        try:
            outcome = _run(task, fetch, sources, report)
        except BaseException as error:  # Even sys.exit is a learner's own failure.
            outcome = Outcome("failed", _one_line(error), traceback.format_exc())
    texts = [_one_line(item.message) for item in caught] + outcome.warnings
    return replace(outcome, warnings=list(dict.fromkeys(texts))[:10])


def _run(
    task: Task, fetch: Callable[[str], Any], sources: Sources, report: Callable[[str], None]
) -> Outcome:
    data, split, candidates, pickled = map(fetch, task.needs)
    metrics = {key: pickle.loads(blob) for key, blob in pickled.items()}
    for metric in metrics.values():
        # by_group finds a metric by name, and this process has not run the user's script.
        if metric.name not in available_metrics():
            register_metric(metric.name, metric.function)
    for name, stamp in candidates.stamps.items():
        if sources.stamp(name) != stamp:
            raise InputError(
                f"{name} is {sources.stamp(name)} in the worker, and was {stamp} where the run "
                "began. Install the same code everywhere, and do not edit it during a run."
            )
    model = pickle.loads(candidates.pickles[0])  # Its imports are not on the learner's clock.
    report(STARTED)
    start, winner, tune_seconds = time.perf_counter(), 0, None
    remarks: list[str] = []
    if len(candidates.pickles) > 1:
        winner = _tune(candidates, data, split, metrics, task.seed, remarks)
        model = pickle.loads(candidates.pickles[winner])
        tune_seconds = time.perf_counter() - start
    fit_seconds, unweighted = _fit(model, data, split.train, task.seed)
    scores, predict_seconds = _predict(model, data, split.test)
    report(PREDICTED)
    values, metric_remarks = measure(metrics, data, split.test, scores)
    return Outcome(
        "ok",
        fit_seconds=fit_seconds,
        predict_seconds=predict_seconds,
        tune_seconds=tune_seconds,
        chosen=candidates.settings[winner],
        unweighted=unweighted,
        warnings=remarks,
        values=values,
        remarks=metric_remarks,
        scores=scores,
    )


def _tune(
    candidates: Candidates, data: Data, split: Split, metrics: Any, seed: int, remarks: list[str]
) -> int:
    """The candidate with the best mean of the first metric over the inner splits."""
    key, metric = next(iter(metrics.items()))
    merit = np.full((len(candidates.pickles), len(split.inner)), np.nan)
    for number, blob in enumerate(candidates.pickles):
        try:
            for column, (train, test) in enumerate(split.inner):
                model = pickle.loads(blob)
                _fit(model, data, train, seed)
                scores = _predict(model, data, test)[0]
                merit[number, column] = measure({key: metric}, data, test, scores)[0][key]
        except Exception as error:
            merit[number] = np.nan
            remarks.append(f"Tuning skipped {candidates.settings[number]}: {_one_line(error)}")
    # An inner split with no value for anyone says nothing; a candidate needs all the others.
    merit = merit[:, ~np.isnan(merit).all(axis=0)] * (1 if metric.higher_is_better else -1)
    eligible = np.flatnonzero(~np.isnan(merit).any(axis=1))
    if not merit.size or not eligible.size:
        cause = remarks[0] if remarks else "Use fewer inner splits (inner_cv), or more rows."
        raise InputError(f"No setting had a value of {metric.name} on the inner splits. {cause}")
    return int(eligible[merit[eligible].mean(axis=1).argmax()])


def _fit(model: Any, data: Data, rows: Rows, seed: int) -> tuple[float, bool]:
    """Fit in place. Returns the seconds taken, and whether weights had to be withheld."""
    _seed(model, seed)
    extras = {}
    for name, values in (("sample_weight", data.weights), ("groups", data.within)):
        if values is not None and (keyword := _keyword(model, name)):
            extras[keyword] = values[rows]
    X, y = data.features(rows), data.y[rows]
    start = time.perf_counter()
    model.fit(X, y, **extras)
    seconds = time.perf_counter() - start
    return seconds, data.weights is not None and not _keyword(model, "sample_weight")


def _seed(model: Any, seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if hasattr(model, "get_params") and hasattr(model, "set_params"):
        unset = [
            name
            for name, value in model.get_params(deep=True).items()
            if name.rpartition("__")[2] == "random_state" and value is None
        ]
        if unset:
            model.set_params(**dict.fromkeys(unset, seed))


def _keyword(model: Any, name: str) -> str | None:
    """The keyword under which the model's ``fit`` takes this, if it does."""
    if isinstance(model, Pipeline):
        step, last = model.steps[-1]
        inner = _keyword(last, name)
        return inner and f"{step}__{inner}"
    if name == "sample_weight" and hasattr(model, "accepts_weights"):
        return name if model.accepts_weights() else None
    return name if has_fit_parameter(model, name) else None


def _predict(model: Any, data: Data, rows: Rows) -> tuple[NDArray[Any], float]:
    X = data.features(rows)
    start = time.perf_counter()
    raw = model_scores(model, X)
    seconds = time.perf_counter() - start
    if np.shape(raw) not in ((len(rows),), (len(rows), 1)):
        raise InputError(
            f"The learner returned scores of shape {np.shape(raw)} for {len(rows)} rows. "
            "It must return one number per row."
        )
    scores, missing = as_ordered(raw, "The learner's output")
    if missing is not None and missing.any():
        raise InputError(
            f"The learner returned NaN for {missing.sum()} of {len(rows)} rows. "
            "It must score every row."
        )
    return np.array(scores), seconds


def _one_line(error: object) -> str:
    text = " ".join(str(error).split())[:500]
    if isinstance(error, InputError):
        return text
    return f"{type(error).__name__}: {text}" if text else type(error).__name__
