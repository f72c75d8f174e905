"""Learners or scores side by side: their intervals, and what their accuracy costs."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from rankeval._utils import check_choice
from rankeval.exceptions import InputError
from rankeval.report import _cells as cells
from rankeval.report._views import view_of
from rankeval.report.plots._style import (
    COLOURS,
    GREY,
    axes,
    legend_below,
    line_style,
    name_rows,
    plain,
    rows_height,
)
from rankeval.scoring import ScoreResult

# A fit that the clock cannot see still needs a place on a logarithmic axis.
_QUICKEST = 1e-5
_MARKERS = "os^D"


def intervals(
    result: Any,
    dataset: str | None = None,
    metric: str | None = None,
    *,
    ax: Axes | None = None,
    confidence: float | None = None,
) -> Axes:
    """Each learner's mean and interval on one data set, best first; or each score's.

    `dataset` may be left out if there is only one. A hollow dot marks a mean that lacks some
    folds, and a dot with no line has no interval.
    """
    table, info, level = _standing(result, dataset, metric, confidence)
    names = [_name(row) for row in table.itertuples()]
    ax = axes(ax, 7, rows_height(names) + 0.8)
    for place, row in enumerate(table.itertuples()):
        colour = COLOURS[1] if row.best else COLOURS[0]
        if isinstance(result, ScoreResult):  # As in its curves.
            colour = line_style(result.scores.index(row.name))["color"]
        if not np.isfinite(row.value):
            where = ax.get_yaxis_transform()
            text = cells.number(row.value)
            ax.text(0.02, place, text, transform=where, va="center", color=GREY, size=9)
            continue
        ax.plot([row.low, row.high], [place, place], color=colour, linewidth=2)
        face = colour if row.complete else "white"
        ax.plot(row.value, place, "D" if row.best else "o", color=colour, mfc=face)
    # Chance is drawn only where it would not squeeze the intervals into a corner.
    left, right = ax.get_xlim()
    if info.chance is not None and 2 * left - right <= info.chance <= 2 * right - left:
        ax.axvline(info.chance, color=GREY, linewidth=1, linestyle=":")
    name_rows(ax, names)
    ax.xaxis.set_major_locator(MaxNLocator(5))
    ax.grid(axis="y", color="#eeeeee")
    ax.set_xlabel(f"{_axis_name(info)}, with {cells.percent(level)} interval")
    return ax


def accuracy_against_time(
    result: Any, dataset: str | None = None, metric: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """Each learner's mean on one data set against its median time to fit, tuning aside.

    The line joins the learners that no quicker one beats.
    """
    if isinstance(result, ScoreResult):
        raise InputError("result has no fit times. It must come from a benchmark.")
    table, info, _ = _standing(result, dataset, metric, None)
    table = table[np.isfinite(table["value"]) & table["seconds"].notna()]
    table = table.assign(seconds=table["seconds"].clip(lower=_QUICKEST))
    names = [_name(row) for row in table.itertuples()]
    ax = axes(ax, 6, 3.8, names)
    marks: list[Line2D] = []
    for index, row in enumerate(table.itertuples()):
        turn, place = divmod(index, len(COLOURS))
        marker, colour = _MARKERS[(turn + place) % len(_MARKERS)], COLOURS[place]
        face = colour if row.complete else "white"
        marks += ax.plot(row.seconds, row.value, marker, color=colour, mfc=face, ms=7, alpha=0.9)
    whole = table[table["complete"]].sort_values("seconds")
    best = whole["value"].cummax() if info.higher_is_better else whole["value"].cummin()
    ax.step(whole["seconds"], best, where="post", color=GREY, linewidth=0.8, zorder=1)
    ax.set(xscale="log", xlabel="Seconds to fit (median)", ylabel=_axis_name(info))
    if len(table):
        quickest, slowest = table["seconds"].min(), table["seconds"].max()
        ax.set_xlim(quickest / 1.8, slowest * 1.8)
        steps = (1, 2, 5) if slowest < 30 * quickest else (1,)
        ax.xaxis.set_major_locator(LogLocator(subs=steps))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda seconds, _: f"{seconds:g}"))
    ax.xaxis.set_minor_formatter(NullFormatter())
    legend_below(ax, marks, names)
    return ax


def _standing(
    result: Any, dataset: str | None, metric: str | None, confidence: float | None
) -> tuple[pd.DataFrame, Any, float]:
    """The entrants in order, with `name`, `best` and `complete`; the metric; the confidence."""
    view: Any = view_of(result, confidence)
    known = list(dict.fromkeys(view.estimates["metric"]))
    metric = known[0] if metric is None else metric
    check_choice("metric", metric, known)
    if isinstance(result, ScoreResult):
        if dataset is not None:
            raise InputError(f"dataset={dataset!r} applies to a benchmark, not to scores.")
        info, table = result._metrics[metric], view.standing(metric)
        best = np.arange(len(table)) == 0
        return table.assign(name=table["score"], best=best, complete=True), info, view.confidence
    if dataset is None and len(view.run.datasets) == 1:
        (dataset,) = view.run.datasets
    check_choice("dataset", dataset, view.run.datasets)
    table = view.standing(dataset, metric)
    return table.assign(name=table["learner"]), view.run.metrics[metric], view.confidence


def _name(row: Any) -> str:
    return str(row.name if row.complete else f"{row.name} ({row.n} of {row.folds})")


def _axis_name(metric: Any) -> str:
    return plain(metric.name) + ("" if metric.higher_is_better else " (lower is better)")
