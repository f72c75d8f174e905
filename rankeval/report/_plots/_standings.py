"""Learners or scores side by side: their intervals, their cost in time, and their ranks."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from rankeval import harness, inference
from rankeval.exceptions import InputError
from rankeval.report import _formatting as fmt
from rankeval.report._plots import _style as style
from rankeval.report._plots._style import GREY
from rankeval.report._standing import Standing

# A fit that the clock cannot see still needs a place on a logarithmic axis.
_QUICKEST = 1e-5


def intervals(standing: Standing, ax: Axes | None) -> Axes:
    names, chance = standing.table["caption"].tolist(), standing.chance
    ax = style.axes(ax, 7, style.rows_height(names) + 0.8)
    for place, row in enumerate(fmt.records(standing.table)):
        if not np.isfinite(row.value):
            where = ax.get_yaxis_transform()
            text = fmt.number(row.value)
            ax.text(0.02, place, text, transform=where, va="center", color=GREY, size=9)
            continue
        pen = style.dot_style(row.colour, is_filled=row.complete)
        ax.plot([row.low, row.high], [place, place], color=pen["color"], linewidth=2)
        pen["marker"] = "D" if row.best else "o"
        ax.plot(row.value, place, **pen)
    # Chance is drawn only where it would not squeeze the intervals into a corner.
    left, right = ax.get_xlim()
    if chance is not None and 2 * left - right <= chance <= 2 * right - left:
        ax.axvline(chance, color=GREY, linewidth=1, linestyle=":")
    style.name_rows(ax, names)
    for name, is_level in zip(ax.get_yticklabels(), standing.table["with_best"], strict=True):
        name.set_fontweight("bold" if is_level else "normal")
    ax.xaxis.set_major_locator(MaxNLocator(5))
    ax.grid(color="#eeeeee")
    ax.set_xlabel(f"{_axis_name(standing)}, with {fmt.interval_heading(standing.confidence)}")
    return ax


def accuracy_against_time(standing: Standing, ax: Axes | None) -> Axes:
    table = standing.table
    table = table[np.isfinite(table["value"]) & table["seconds"].notna()]
    table = table.assign(seconds=table["seconds"].clip(lower=_QUICKEST))
    names = table["caption"].tolist()
    ax = style.axes(ax, 6, 3.8, names)
    marks: list[Line2D] = []
    for row in fmt.records(table):
        pen = style.dot_style(row.colour, is_filled=row.complete)
        marks += ax.plot(row.seconds, row.value, ms=7, alpha=0.9, **pen)
    whole = table[table["complete"]].sort_values("seconds")
    best = whole["value"].cummax() if standing.metric.higher_is_better else whole["value"].cummin()
    ax.step(whole["seconds"], best, where="post", color=GREY, linewidth=0.8, zorder=1)
    ax.set(xscale="log", xlabel="Seconds to fit (median)", ylabel=_axis_name(standing))
    if len(table):
        quickest, slowest = table["seconds"].min(), table["seconds"].max()
        ax.set_xlim(quickest / 1.8, slowest * 1.8)
        steps = (1, 2, 5) if slowest < 30 * quickest else (1,)
        ax.xaxis.set_major_locator(LogLocator(subs=steps))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda seconds, _: f"{seconds:g}"))
    ax.xaxis.set_minor_formatter(NullFormatter())
    style.legend_below(ax, marks, names)
    return ax


def critical_difference(
    result: "harness.BenchmarkResult | inference.AcrossDatasets",
    metric: str | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """A critical-difference diagram: the learners' mean ranks over several data sets.

    Each learner has a row, and a dot at its mean rank. An upright bar spans learners that
    Wilcoxon's signed-rank test, with Holm's correction, cannot tell apart (Demšar, JMLR 7, 2006;
    Benavoli, Corani and Mangili, JMLR 17, 2016).

    Parameters
    ----------
    result : BenchmarkResult or AcrossDatasets
        A benchmark of at least two learners on two data sets, or its `across()`.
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
    >>> data = ["diabetes", "friedman"]
    >>> result = rk.benchmark(["ridge", "knn"], data, cv=2, n_jobs=1, progress=False)
    >>> ax = rk.plots.critical_difference(result)
    >>> plt.close(ax.figure)
    """
    if isinstance(result, harness.BenchmarkResult):
        result = result.across(metric)
    if not isinstance(result, inference.AcrossDatasets):
        raise InputError(
            f"result must come from benchmark, or from its across(); got {type(result).__name__}."
        )
    if metric not in (None, result.metric):
        raise InputError(f"These ranks are by {result.metric}. Pass across({metric!r}).")
    names, ranks = result.table["learner"].tolist(), result.table["mean_rank"].tolist()
    ax = style.axes(ax, 7, style.rows_height(names) + 1)
    count = len(names)
    for place, (name, rank) in enumerate(zip(names, ranks, strict=True)):
        ax.plot(rank, place, **style.dot_style(list(result.ranks).index(name)))
        text = f"{rank:.2f}"
        ax.annotate(text, (rank, place), (6, 0), textcoords="offset points", va="center", size=8)
    # The bars stand left of rank 1, beside the names that they join.
    step = 0.035 * count
    for number, clique in enumerate(result.cliques, 1):
        ends = names.index(clique[0]) - 0.2, names.index(clique[-1]) + 0.2
        left = 1 - step * (len(result.cliques) + 2 - number)
        ax.plot([left, left], ends, color="black", linewidth=3, solid_capstyle="butt")
    style.name_rows(ax, names)
    ticks = MaxNLocator(8, integer=True).tick_values(1, count)
    ax.set_xticks(sorted({1, *(tick for tick in ticks if count / 10 < tick <= count)}))
    ax.set_xlim(1 - step * (len(result.cliques) + 2), count + 3 * step)
    ax.spines["left"].set_visible(False)
    ax.grid(axis="y", color="#eeeeee")
    ax.set_xlabel(
        f"Mean rank by {style.wrapped(result.metric)} over {len(result.ranks)} data sets "
        f"(1 is best)\nA bar joins learners not told apart at {result.alpha:g}"
    )
    return ax


def _axis_name(standing: Standing) -> str:
    direction = "" if standing.metric.higher_is_better else " (lower is better)"
    return style.wrapped(standing.metric.name) + direction
