"""What to tell the user about a data set before any learner runs."""

import datetime
import re
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from rankeval._utils import Array
from rankeval.exceptions import TIED_LABELS, InputError, Note, collecting, either
from rankeval.harness._dataset import Dataset
from rankeval.harness._planning.data import Data, Rows
from rankeval.inference import mean_value
from rankeval.metrics import Metric, Target, as_ordered, cma

# A cma of 0.995 is a rank correlation of 0.99. Carat ranks the price of diamonds at 0.98.
_LEAK = 0.995
# A look at few rows clears most features; only the rest are measured on all.
_GLANCE_ROWS, _GLANCE_LEAK = 500, 0.95
# With fewer rows than these outside the commonest label, chance can rank them perfectly.
_FEWEST_ROWS, _FEWEST_OTHERS = 20, 8
_MOST_ALONE = 0.2
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")


def try_metrics(metrics: Iterable[Metric], target: Target) -> bool:
    """Refuse a metric that cannot take these labels. Returns whether they are heavily tied."""
    with collecting() as notes, warnings.catch_warnings(action="ignore"):
        for metric in metrics:
            try:
                mean_value(metric, target, target.labels)
            except InputError as error:
                text = "{metric} cannot be measured. {error}"
                raise InputError.of(text, metric=metric.name, error=error) from error
            except Exception:
                continue  # A user's metric may refuse labels as scores; the folds will tell.
    return any(note.code == TIED_LABELS for note in notes)


def leaks(data: Data) -> Iterator[Note]:
    """A note for each feature that ranks the label almost perfectly, either way."""
    glance = np.random.default_rng(0).permutation(len(data.y))[:_GLANCE_ROWS]
    for name, column in () if sparse.issparse(data.X) else pd.DataFrame(data.X, copy=False).items():
        try:
            values, missing = as_ordered(column, "A feature")
        except InputError:
            continue  # Text has no order.
        known = np.ones(len(values), dtype=bool) if missing is None else ~missing
        rows = glance[known[glance]]
        if _strength(data.y[rows], values[rows], unknown=1.0)[0] < _GLANCE_LEAK:
            continue
        strength, direction = _strength(data.y[known], values[known], unknown=0.0)
        if strength >= _LEAK:
            yield Note.grave(
                "leak",
                "feature {feature!r} alone ranks the label almost perfectly{where} (cma "
                "{cma:.3f}{direction}). If it is derived from the label, or is not known at "
                "prediction time, {advice}.",
                feature=name,
                where="" if known.all() else f" on the {known.sum():,} rows that have it",
                cma=strength,
                direction=direction,
                advice=either("drop it", "leave it out with --drop"),
            )


def _strength(y: Array, values: Array, unknown: float) -> tuple[float, str]:
    counts = np.unique(y, return_counts=True)[1]
    if len(y) < _FEWEST_ROWS or len(y) - counts.max() < _FEWEST_OTHERS:
        return unknown, ""
    value = cma(y, values)
    return (value, "") if value >= 0.5 else (1 - value, ", in reverse")


def repeated_rows(data: Data) -> Iterator[Note]:
    """A note if a given test set holds copies of training rows, where rows seldom repeat."""
    if data.is_test is None or not isinstance(data.X, pd.DataFrame | np.ndarray):
        return
    table = pd.DataFrame(data.X).reset_index(drop=True)
    hashes = pd.util.hash_pandas_object(pd.concat([table, pd.Series(data.y)], axis=1), index=False)
    train, test = hashes[~data.is_test], hashes[data.is_test]
    share = test.isin(train).mean()
    if share > 0.05 + 3 * train.duplicated().mean():
        yield Note.grave(
            "repeated-rows",
            "{share:.0%} of the test rows are also training rows, which flatters learners that "
            "memorise.",
            share=share,
        )


def broken_groups(data: Data, tests: Iterable[Rows]) -> Iterator[Note]:
    """A note if many test rows have no other row of their group to be ranked against."""
    if data.within is None:
        return
    sizes = np.concatenate([np.unique(data.within[rows], return_counts=True)[1] for rows in tests])
    alone = (sizes == 1).sum() / sizes.sum()
    if alone > _MOST_ALONE:
        yield Note(
            "broken-groups",
            "{share:.0%} of the test rows are alone in their group of {@within}, and count for "
            "nothing. If the splits break the groups up, give the same column as {@split_by}.",
            share=alone,
        )


def unused_dates(dataset: Dataset, data: Data) -> Iterator[Note]:
    """A note if the rows have dates that the splits ignore."""
    if data.time is not None or data.is_test is not None:
        return
    places = []
    if isinstance(data.X, pd.DataFrame):
        places += [f"column {name!r}" for name, column in data.X.items() if _holds_dates(column)]
    table: Any = dataset.X
    if isinstance(table, pd.DataFrame):
        index = table.index
        if any(_holds_dates(index.get_level_values(level)) for level in range(index.nlevels)):
            places.append("the index")
    for role in ("within", "split_by"):
        if (given := getattr(dataset, role)) is not None:
            named = isinstance(given, str)
            if _holds_dates(table[given] if named else given):
                places.append(f"column {given!r}" if named else role)
    if places:
        yield Note.grave(
            "unused-dates",
            "there are dates in {places}, but the splits ignore time, so learners train on rows "
            "from after their test rows. If the model is to predict the future, give {@time} and "
            "{@gap}.",
            places=" and ".join(dict.fromkeys(places)),
        )


def _counts_days(numbers: pd.Series) -> bool:
    """Whether numbers are dates: as in 20240131, or by their column's name."""
    if str(numbers.name).casefold() in ("date", "datetime", "timestamp"):
        return True
    if numbers.empty or not numbers.between(19_000_101, 21_001_231).all():
        return False
    days = pd.to_datetime(
        numbers.astype("int64").unique().astype(str), format="%Y%m%d", errors="coerce"
    )
    return bool(days.notna().all() and (numbers % 1 == 0).all())


def _holds_dates(column: Any) -> bool:
    if np.ndim(column) != 1:
        return False
    series = pd.Series(column)
    if pd.api.types.is_numeric_dtype(series):
        return _counts_days(series.dropna())
    sample = series.dropna().iloc[:20].tolist()
    return bool(sample) and all(
        isinstance(cell, datetime.date | pd.Period)
        or (isinstance(cell, str) and _ISO_DATE.fullmatch(cell))
        for cell in sample
    )
