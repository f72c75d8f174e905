"""A metric date by date, or group by group."""

import datetime
from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes

from rankeval._utils import check_choice
from rankeval.exceptions import InputError
from rankeval.inference import GroupResult
from rankeval.report import _formatting as fmt
from rankeval.report._plots import _style as style
from rankeval.scoring import ScoreResult

Grouped: TypeAlias = ScoreResult | GroupResult | Mapping[str, GroupResult]

# Past this many dates the single values are a cloud, and a moving mean shows the trend.
_CROWD = 120


def group_values(result: Grouped, metric: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Each group's value: a line over time for dates, and otherwise a dot for each group.

    More than 120 dates get a moving mean. A dotted line marks chance.

    Parameters
    ----------
    result : GroupResult, mapping or ScoreResult
        From `by_group`, a mapping from name to such results, or `score_table` with `within`.
    metric : str, optional
        One of the result's metrics, by default the first.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import rankeval as rk
    >>> X, y = rk.datasets.friedman(100)
    >>> by_site = rk.by_group(y, X[:, 3], ["north", "south", "east", "west"] * 25)
    >>> ax = rk.plots.group_values(by_site)
    >>> plt.close(ax.figure)
    """
    metric, chance, series = _series(result, metric)
    table = pd.concat(series, axis=1, sort=False)
    if isinstance(table.index, pd.PeriodIndex):
        table.index = table.index.to_timestamp()
    are_dates = len(table) > 0 and isinstance(table.index[0], datetime.date)
    if are_dates or table.index.dtype.kind in "iuf":
        table = table.sort_index()
    places = pd.DatetimeIndex(table.index) if are_dates else np.arange(len(table))
    window = len(table) // 20 if are_dates and len(table) > _CROWD else 0
    ax = style.axes(ax, 6.4, 3.6, list(series))
    lines = []
    for index, name in enumerate(series):
        values, pen = table[name], style.line_style(index)
        if window:
            ax.plot(places, values, ".", color=pen["color"], ms=2.5, alpha=0.3, rasterized=True)
            mean = values.rolling(window, center=True, min_periods=1).mean()
            lines += ax.plot(places, mean, linewidth=1.6, zorder=3, **pen)
            continue
        dots = style.dot_style(index) | {"rasterized": len(table) > 1000, "linewidth": 1}
        pen = dots | pen if are_dates else dots
        lines += ax.plot(places, values, ms=5 if len(table) <= 30 else 2.5, **pen)
    style.mark_chance(ax, chance)
    if are_dates:
        locator = dates.AutoDateLocator(minticks=3, maxticks=8)
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    else:
        names = [fmt.group_name(group) for group in table.index]
        style.name_places(ax, len(names), lambda place: style.wrapped(names[place], 10), 8)
        ax.set_xlim(-0.5, max(len(table), 1) - 0.5)
        ax.tick_params(axis="x", labelsize=8)
    moving = f"Lines are moving means of {window:,} dates" if window else ""
    ax.set(ylabel=style.wrapped(metric), xlabel=moving)
    style.legend_below(ax, lines, list(series))
    return ax


def _series(result: Grouped, metric: str | None) -> tuple[str, float | None, dict[str, pd.Series]]:
    """The metric, its chance level, and each score's values under its entry in the legend."""

    def series(name: object, mean: float, groups: pd.DataFrame) -> tuple[str, pd.Series]:
        return f"{name} (mean {fmt.number(mean)})", groups.set_index("group")["value"]

    if isinstance(result, ScoreResult) and len(result.groups):
        metric = result.metrics[0] if metric is None else metric
        check_choice("metric", metric, result.metrics)
        groups = result.groups[result.groups["metric"] == metric]
        rows = [row for row in fmt.records(result.estimates()) if row.metric == metric]
        found = (series(row.score, row.value, groups[groups["score"] == row.score]) for row in rows)
        return metric, result._metrics[metric].chance, dict(found)
    given = result if isinstance(result, Mapping) else {"score": result}
    named = {name: each for name, each in given.items() if isinstance(each, GroupResult)}
    if not named or len(named) < len(given):
        raise InputError(
            "result must come from by_group, or from score_table with within, or be a dict of "
            f"results of by_group; got {type(result).__name__} with no groups."
        )
    metrics = {each.metric for each in named.values()} | ({metric} - {None})
    if len(metrics) > 1:
        raise InputError(f"The results must share one metric; got {sorted(map(str, metrics))}.")
    first = next(iter(named.values()))
    found = (series(name, each.mean, each.table) for name, each in named.items())
    return first.metric, first.chance, dict(found)
