"""A metric date by date, or group by group."""

import datetime
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from rankeval.exceptions import InputError
from rankeval.inference import GroupResult
from rankeval.report import _formatting as fmt
from rankeval.report._plots import _style as style
from rankeval.report._standing import CROWD, Standing

# Past this many dates the single values are a cloud, and a moving mean shows the trend.
_MOST_DATES = 120
# Past this many values, their intervals would hide them.
MOST_BARS = 60
_MOST_NAMES = 30


class _Track(NamedTuple):
    """One score's `value` by group, perhaps with its `low` and `high`."""

    name: str
    mean: float
    values: pd.DataFrame
    colour: int


def standing_by_group(standing: Standing, values: pd.DataFrame, ax: Axes | None) -> Axes:
    """`values` has a row for each `name` and `group`."""
    blocks = dict(iter(values.set_index("group").groupby("name", sort=False)))
    rows = [row for row in fmt.records(standing.table) if row.name in blocks]
    tracks = [_Track(row.name, row.value, blocks[row.name], row.colour) for row in rows]
    return _draw(tracks, standing.metric.name, standing.chance, ax)


def results_by_group(
    results: Mapping[str, GroupResult], metric: str | None, ax: Axes | None
) -> Axes:
    if not results or not all(isinstance(each, GroupResult) for each in results.values()):
        raise InputError("A dict of results must hold one or more results of by_group.")
    metrics = {each.metric for each in results.values()} | ({metric} - {None})
    if len(metrics) > 1:
        raise InputError(f"The results must share one metric; got {sorted(map(str, metrics))}.")
    pens = style.pens_for(results, [each.mean for each in results.values()])
    tracks = [
        _Track(str(name), each.mean, each.table.set_index("group"), pen)
        for (name, each), pen in zip(results.items(), pens, strict=True)
    ]
    first = next(iter(results.values()))
    return _draw(tracks, first.metric, first.chance, ax)


def _draw(tracks: Sequence[_Track], metric: str, chance: float | None, ax: Axes | None) -> Axes:
    groups = tracks[0].values.index.append([track.values.index for track in tracks[1:]]).unique()
    are_dates = len(groups) > 0 and isinstance(groups[0], datetime.date | pd.Period)
    if are_dates or groups.dtype.kind in "iuf":
        groups = groups.sort_values()
    names, pens = [track.name for track in tracks], [track.colour for track in tracks]
    ax, drawn = style.axes(ax, 6.4, 3.6, style.in_legend(names, pens)), []
    for place, track in enumerate(tracks):
        values = track.values.reindex(groups)
        if are_dates:
            line = _over_time(ax, values["value"], track.colour)
        else:
            line = _side_by_side(ax, values, track.colour, place, len(tracks))
        drawn.append((line, f"{track.name} (mean {fmt.number(track.mean)})", track.colour))
    style.mark_chance(ax, chance)
    if are_dates:
        locator = dates.AutoDateLocator(minticks=3, maxticks=8)
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    else:
        _name_groups(ax, [fmt.group_name(group) for group in groups])
    ax.set_ylabel(style.wrapped(metric))
    style.legend_of(ax, drawn)
    return ax


def _over_time(ax: Axes, values: pd.Series, colour: int) -> Line2D:
    days = values.index.to_timestamp() if isinstance(values.index, pd.PeriodIndex) else values.index
    # matplotlib would show a date of another time zone in UTC.
    days, pen = pd.DatetimeIndex(days).tz_localize(None), style.line_style(colour)
    if len(values) <= _MOST_DATES:
        size = 0 if colour == CROWD else 5 if len(values) <= _MOST_NAMES else 2.5
        pen.setdefault("linewidth", 1)
        return ax.plot(days, values, marker=style.dot_style(colour)["marker"], ms=size, **pen)[0]
    if colour != CROWD:
        ax.plot(days, values, ".", color=pen["color"], ms=2.5, alpha=0.25, rasterized=True)
    window = len(values) // 20
    ax.set_xlabel(f"Lines are moving means of {window:,} dates")
    mean = values.rolling(window, center=True, min_periods=1).mean()
    pen.setdefault("zorder", 3)
    return ax.plot(days, mean, **pen)[0]


def _side_by_side(ax: Axes, values: pd.DataFrame, colour: int, place: int, tracks: int) -> Line2D:
    places, pen = np.arange(len(values), dtype=float), style.dot_style(colour)
    if "low" in values and len(values) * tracks <= MOST_BARS:
        places += 0.6 * (place - (tracks - 1) / 2) / tracks
        ax.vlines(places, values["low"], values["high"], color=pen["color"], linewidth=1)
    size = 5 if len(values) <= _MOST_NAMES and colour != CROWD else 2.5
    pen |= {"zorder": 1 if colour == CROWD else 3, "rasterized": len(values) * tracks > 1000}
    return ax.plot(places, values["value"], ms=size, **pen)[0]


def _name_groups(ax: Axes, names: Sequence[str]) -> None:
    """Every name, slanted where they would not fit side by side; of very many, only a few."""
    ax.set_xlim(-0.5, max(len(names), 1) - 0.5)
    if len(names) > _MOST_NAMES:
        style.name_places(ax, len(names), lambda place: style.wrapped(names[place], 10), 6)
    else:
        is_tight = len(names) * (max(map(len, names), default=0) + 1) > 60
        shown = [style.one_line(name, 24) for name in names]
        slant, side = (45, "right") if is_tight else (0, "center")
        ax.set_xticks(range(len(names)), shown, rotation=slant, ha=side, rotation_mode="anchor")
    ax.tick_params(axis="x", labelsize=8)
