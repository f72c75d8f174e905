"""A metric date by date, or group by group."""

import datetime
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from rankeval._utils import check_choice
from rankeval.exceptions import InputError
from rankeval.inference import GroupResult
from rankeval.metrics import get_metric
from rankeval.report import _cells as cells
from rankeval.report.plots._style import GREY, axes, legend_below, line_style, plain
from rankeval.scoring import ScoreResult

# Past this many dates the single values are a cloud, and a moving mean shows the trend.
_CROWD = 120
_MARKERS = "os^Dv<>"


def group_values(result: Any, metric: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Each group's value: a line over time for dates, and otherwise a dot a group.

    `result` is from `by_group`, a dict of such results by name, or from `score_table` with
    `within`. `metric` chooses among the metrics of the last, and is by default the first.
    """
    metric, series, means = _series(result, metric)
    table = pd.concat(series, axis=1, sort=False)
    if isinstance(table.index, pd.PeriodIndex):
        table.index = table.index.to_timestamp()
    are_dates = len(table) > 0 and isinstance(table.index[0], datetime.date)
    if are_dates or table.index.dtype.kind in "iuf":
        table = table.sort_index()
    places = pd.DatetimeIndex(table.index) if are_dates else np.arange(len(table))
    window = len(table) // 20 if are_dates and len(table) > _CROWD else 0
    ax = axes(ax, 6.4, 3.6, list(series))
    lines = []
    for index, name in enumerate(series):
        values, style = table[name], line_style(index)
        if window:
            ax.plot(places, values, ".", color=style["color"], ms=2.5, alpha=0.3, rasterized=True)
            mean = values.rolling(window, center=True, min_periods=1).mean()
            lines += ax.plot(places, mean, linewidth=1.6, zorder=3, **style)
            continue
        style |= {"marker": _MARKERS[(index + index // 7) % 7], "rasterized": len(table) > 1000}
        style |= {"linewidth": 1} if are_dates else {"linestyle": ""}
        lines += ax.plot(places, values, ms=5 if len(table) <= 30 else 2.5, **style)
    if (chance := get_metric(metric).chance) is not None:
        ax.axhline(chance, color=GREY, linewidth=0.8, linestyle=":")
    _label_groups(ax, table.index, are_dates)
    moving = f"Lines are moving means of {window:,} dates" if window else ""
    ax.set(ylabel=plain(metric), xlabel=moving)
    legend_below(ax, lines, [f"{name} (mean {cells.number(means[name])})" for name in series])
    return ax


def _series(result: Any, metric: str | None) -> tuple[str, dict[str, pd.Series], dict[str, float]]:
    if isinstance(result, ScoreResult) and len(result.groups):
        metric = result.metrics[0] if metric is None else metric
        check_choice("metric", metric, result.metrics)
        blocks = result.groups[result.groups["metric"] == metric].groupby("score", sort=False)
        series = {name: block.set_index("group")["value"] for name, block in blocks}
        estimates = result.estimates().set_index(["metric", "score"])["value"]
        return metric, series, {name: estimates[metric, name] for name in series}
    named = result if isinstance(result, Mapping) else {"score": result}
    if not named or not all(isinstance(each, GroupResult) for each in named.values()):
        raise InputError(
            "result must come from by_group, or from score_table with within, or be a dict of "
            f"results of by_group; got {type(result).__name__} with no groups."
        )
    found = {each.metric for each in named.values()} | ({metric} - {None})
    if len(found) > 1:
        raise InputError(f"The results must share one metric; got {sorted(map(str, found))}.")
    series = {str(name): each.table.set_index("group")["value"] for name, each in named.items()}
    return str(found.pop()), series, {str(name): each.mean for name, each in named.items()}


def _label_groups(ax: Axes, ids: pd.Index, are_dates: bool) -> None:
    if are_dates:
        ticks: Any = dates
        locator = ticks.AutoDateLocator(minticks=3, maxticks=8)
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(ticks.ConciseDateFormatter(locator))
        return

    def name_at(place: float, _: object) -> str:
        is_group = place % 1 == 0 and 0 <= place < len(ids)
        return plain(cells.group_name(ids[int(place)]), 10) if is_group else ""

    ax.set_xlim(-0.5, max(len(ids), 1) - 0.5)
    ax.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
    ax.xaxis.set_major_formatter(FuncFormatter(name_at))
    ax.tick_params(axis="x", labelsize=8)
