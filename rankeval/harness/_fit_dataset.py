"""One learner on all rows of one data set, by the path that the folds of a study take."""

import pickle
import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from learners import remember_columns, remember_labels
from rankeval._utils import Estimator, check_count
from rankeval.exceptions import InputError, Note, Severity, option
from rankeval.harness._arguments import Scheme
from rankeval.harness._dataset import Dataset
from rankeval.harness._execution.fit import best_candidate, fit_rows
from rankeval.harness._execution.measure import one_line
from rankeval.harness._planning import screening
from rankeval.harness._planning.data import Data, Table, prepare
from rankeval.harness._planning.learners import Learner, PreparedLearner, prepare_learners
from rankeval.harness._planning.plan import default_metrics
from rankeval.harness._planning.sources import Sources
from rankeval.harness._planning.splits import inner_splits
from rankeval.metrics import Metric, MetricSpec, Target, get_metric
from rankeval.tables import DATE_ORDER

# The options that say what a cell means, and so hold for the next file too.
_SPELLINGS = ("missing", "decimal", "date_order")


@dataclass(frozen=True, eq=False)
class Fitted:
    """A fitted model, with what it was fitted on and the setting that tuning chose."""

    model: Estimator
    features: Table
    target: Target
    chosen: dict[str, object]


def fit_dataset(
    learner: Learner,
    dataset: Dataset,
    metric: MetricSpec | None = None,
    *,
    tune: int = 0,
    inner_cv: int = 3,
    seed: int = 0,
) -> Fitted:
    """Fit a spec, or a copy of an estimator, with all the roles of the data set that it can take.

    The other arguments are as in `benchmark`. Leaks, and roles that went unused, are warned of.
    """
    tune = check_count(option("tune"), tune, 0)
    inner_cv = check_count(option("inner_cv"), inner_cv, 2)
    seed = check_count(option("seed"), seed, 0, 2**32 - 1)
    (prepared,) = prepare_learners([learner], tune, seed, Sources())
    data = prepare(dataset)
    for note in screening.leaks(data):
        note.after("In the data, ").warn()
    chosen_by = get_metric(default_metrics([data])[0] if metric is None else metric)
    return fit_prepared(prepared, dataset, data, chosen_by, None, inner_cv, seed)


def fit_prepared(
    learner: PreparedLearner,
    dataset: Dataset,
    data: Data,
    metric: Metric | None,
    cv: Scheme | None,
    inner_cv: int,
    seed: int,
) -> Fitted:
    """``metric`` is needed only to tune. ``cv`` is the study's, whose kind the tuning follows."""
    screening.try_learners([learner], data.target)
    for note in screening.unused_roles([learner], [data]):
        if note.severity is not Severity.INFO:
            note.warn()
    rows, candidates, winner = np.arange(len(data.y)), learner.candidates, 0
    with _global_generators_kept():
        if len(candidates.pickles) > 1:
            assert metric is not None
            screening.try_metrics([metric], data.target)
            inner = inner_splits(data, rows, cv, inner_cv, seed)
            winner = best_candidate(candidates, data, inner, metric, seed)
        model = pickle.loads(candidates.pickles[winner])
        try:
            fit_rows(model, data, rows, seed)
        except (InputError, MemoryError):
            raise
        except Exception as error:
            text = "{name} could not be fitted: {cause}"
            raise InputError.of(text, name=learner.info.name, cause=one_line(error)) from error
    remember_labels(model, data.X, data.target)
    # What `predict` needs to read another file as this one was read.
    label, within = (
        name if isinstance(name, str) else None for name in (dataset.y, dataset.within)
    )
    reading = {k: v for k, v in (dataset.origin or {}).items() if k in _SPELLINGS}
    settled = [n.fields for n in dataset.notes if isinstance(n, Note) and n.code == DATE_ORDER]
    # A test file's notes come last, and the training file's order wins.
    orders = {str(fields["name"]): str(fields["order"]) for fields in reversed(settled)}
    remember_columns(model, data.X, label, within, reading, orders)
    return Fitted(model, data.X, data.target, candidates.settings[winner])


@contextmanager
def _global_generators_kept() -> Iterator[None]:
    """A fit seeds them, and here they are the caller's."""
    plain, numpy = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(plain)
        np.random.set_state(numpy)
