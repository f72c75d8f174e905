"""A metric, its options and the rows that it is to be measured on, checked together."""

import contextlib
import datetime
import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rankeval._utils import Array, Floats
from rankeval.exceptions import InputError, collecting
from rankeval.metrics import (
    CONCORDANCE,
    CRITERIA,
    SPEARMAN,
    Converted,
    Metric,
    Statistic,
    area_under,
    as_numbers,
    as_series,
    check_classes,
    check_max_fpr,
    check_rows,
    convert,
    corners,
    get_metric,
    iauc_statistic,
    rescaled,
    takes,
    tau_statistic,
)


@dataclass(frozen=True)
class Grouping:
    """Each row's group, as a place in `ids`. The ids are sorted if they can be."""

    codes: Array
    ids: Any

    @property
    def are_dates(self) -> bool:
        first = self.ids[0]
        return isinstance(first, datetime.date | np.datetime64) or type(first).__name__ == "Period"


@dataclass(frozen=True)
class Problem:
    """Complete rows. `statistic` is None where the metric can only be called, as `function`."""

    metric: Metric
    statistic: Statistic | None
    function: Callable[..., float]
    labels: Array
    scores: list[Array]
    weights: Floats | None
    grouping: Grouping | None

    def row_weights(self) -> Floats:
        return np.ones(len(self.labels)) if self.weights is None else rescaled(self.weights)

    def call(self, score: int, rows: Any) -> float:
        """The metric's function on some rows, without the warnings that our metrics give."""
        weights = None if self.weights is None else self.weights[rows]
        with collecting():
            return self.function(self.labels[rows], self.scores[score][rows], sample_weight=weights)


def pose(
    y_true: Any,
    scores: Mapping[str, Any],
    metric: str,
    options: Mapping[str, Any],
    groups: tuple[str, Any] = ("", None),
) -> Problem:
    """Check a call. `groups` is an argument's name and its ids, which may be None."""
    found = get_metric(metric)
    own = dict(options)
    sample_weight, nan_policy = own.pop("sample_weight", None), own.pop("nan_policy", "raise")
    for option in own:
        if not takes(found, option):
            raise InputError(f"{option} is not an option of {metric}.")
    given = {"y_true": y_true, **scores}
    converted = {}
    if metric == "mse":
        converted = {name: as_numbers(values, name) for name, values in given.items()}
    group_name, ids = groups
    if ids is not None:
        given[group_name] = ids
        converted[group_name], ids = _factorize(ids, group_name)
    function: Callable[..., float] = functools.partial(found.function, **own)
    if metric == "auc":
        check_max_fpr(own.get("max_fpr"))
        classes = (own.get("pos_label"), own.get("level"))
        rows = check_classes(given, sample_weight, nan_policy, *classes, converted)
        rows.columns[0] = rows.columns[0].astype(np.int64)
        function = functools.partial(_partial_auc, max_fpr=own.get("max_fpr"))
    else:
        rows = check_rows(given, sample_weight, nan_policy, converted)
    grouping = None if ids is None else Grouping(rows.columns.pop(), ids)
    labels, *columns = rows.columns
    statistic = _statistic(metric, own)
    return Problem(found, statistic, function, labels, columns, rows.weights, grouping)


def name_scores(scores: Any) -> dict[str, Any]:
    """Several scores by name, from a mapping or the columns of a data frame."""
    if not isinstance(scores, Mapping) and not hasattr(scores, "columns"):
        raise InputError(
            f"scores must be a dict of name → score, or a data frame; got {type(scores).__name__}."
        )
    keys = list(getattr(scores, "column_names", None) or getattr(scores, "columns", scores))
    named = {str(key): scores[key] for key in keys}
    if len(named) < max(2, len(keys)):
        raise InputError(f"scores needs two or more scores with different names; got {keys}.")
    return named


def _statistic(metric: str, options: Mapping[str, Any]) -> Statistic | None:
    if metric == "iauc":
        return iauc_statistic(options.get("weighting", "triplet"))
    if metric == "kendall_tau":
        return tau_statistic(options.get("variant", "b"))
    if metric == "auc":
        return Statistic(CONCORDANCE) if options.get("max_fpr") in (None, 1) else None
    if metric in CRITERIA:
        return Statistic(CRITERIA[metric])
    return SPEARMAN if metric == "spearman" else None


def _partial_auc(
    labels: Array, scores: Array, *, sample_weight: Floats | None, max_fpr: float | None
) -> float:
    return area_under(*corners(labels > 0, scores, sample_weight)[:2], max_fpr)


def _factorize(ids: Any, name: str) -> tuple[Converted, Any]:
    import pandas as pd

    series = as_series(ids, name)
    if series.dtype == np.int64 and len(series):
        numbers = series.to_numpy()
        least = int(numbers.min())
        if int(numbers.max()) - least < len(numbers):
            # Numbers this close together need no hashing.
            offsets = numbers - least
            used = np.bincount(offsets) > 0
            codes = offsets if used.all() else (np.cumsum(used) - 1)[offsets]
            return Converted(codes, None, True), pd.Index(np.flatnonzero(used) + least)
    if series.dtype == "category" and not series.cat.ordered:
        # Unordered categories may be listed in any order, but dates must come in theirs.
        with contextlib.suppress(TypeError):
            series = series.cat.reorder_categories(series.cat.categories.sort_values())
    try:
        try:
            # pandas would size its hash table for one id a row, far beyond the processor's cache.
            codes, distinct = pd.factorize(series, sort=True, size_hint=8192)
        except TypeError:
            codes, distinct = series.factorize()
    except TypeError as error:
        raise InputError(
            f"{name} must hold one id a row, such as a date or a name: {error}."
        ) from error
    missing = codes < 0
    return convert(codes, name)._replace(missing=missing if missing.any() else None), distinct


def group_codes(ids: Any, name: str) -> Array:
    """Ids of any type as the numbers 0, 1, …, in their order. None may be missing."""
    column, _ = _factorize(ids, name)
    if column.missing is not None:
        raise InputError(f"{name} has {column.missing.sum()} missing values. Give every row an id.")
    return column.values
