"""The metrics of one set of predictions, pooled or within groups."""

import math
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankeval.exceptions import RankevalWarning, TiedLabelsWarning, warn
from rankeval.harness._dataset import Data, Rows
from rankeval.inference import by_group
from rankeval.metrics import Metric


def measure(
    metrics: Mapping[str, Metric], data: Data, rows: Rows, scores: NDArray[Any]
) -> tuple[dict[str, float | None], dict[str, str]]:
    """Each metric's value (None if it has none), and its warning or error, by the metric's key."""
    values: dict[str, float | None] = {}
    remarks = {}
    for key, metric in metrics.items():
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            warnings.simplefilter("ignore", TiedLabelsWarning)
            try:
                value = value_of(metric, data, rows, scores)
            except Exception as error:
                value, remarks[key] = math.nan, f"{type(error).__name__}: {error}"
        if caught:
            remarks.setdefault(key, str(caught[0].message))
        if math.isnan(value):
            remarks.setdefault(key, "Its value is undefined.")
        values[key] = None if math.isnan(value) else value
    return values, remarks


def value_of(metric: Metric, data: Data, rows: Rows, scores: NDArray[Any]) -> float:
    """The metric on these rows; with ``within``, its plain mean over the groups."""
    # Copies, so that a metric that sorts in place cannot spoil the next.
    y, scores = data.y[rows], scores.copy()
    options: Any = {} if data.weights is None else {"sample_weight": data.weights[rows]}
    if data.within is None:
        return float(metric.function(y, scores, **options))
    with warnings.catch_warnings():
        # Of a standard error that is not used here.
        warnings.filterwarnings("ignore", ".*standard error", RankevalWarning)
        result = by_group(y, scores, data.within[rows], metric.name, lags=0, **options)
    # Groups of one label are skipped for every learner alike. Others are this learner's doing.
    skipped = np.isin(data.within[rows], result.skipped["group"])
    if data.weights is not None:
        skipped &= data.weights[rows] > 0
    levels = pd.Series(y[skipped]).groupby(data.within[rows][skipped]).nunique()
    if not (count := int((levels > 1).sum())):
        return result.mean
    # Leaving them out would reward a learner for answering only on its good days.
    lacking = f"In a fold, {count} groups of within had no value for these scores"
    if metric.chance is None:
        warn(f"{lacking}, so their mean has none.")
        return math.nan
    warn(f"{lacking}, and count as chance.")
    return float(result.table["value"].sum() + count * metric.chance) / (len(result.table) + count)
