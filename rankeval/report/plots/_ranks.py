"""Learners' mean ranks over several data sets."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from rankeval.exceptions import InputError
from rankeval.report.plots._style import COLOURS, axes, name_rows, plain, rows_height


def critical_difference(result: Any, metric: str | None = None, *, ax: Axes | None = None) -> Axes:
    """A critical-difference diagram of a benchmark, or of its `across()`.

    Each learner has a row, so that many long names stay legible, and a dot at its mean rank. An
    upright bar spans learners that Wilcoxon's test, with Holm's correction, cannot tell apart.
    """
    if hasattr(result, "across"):
        result = result.across(metric)
    if not hasattr(result, "cliques"):
        raise InputError(
            f"result must come from benchmark, or from its across(); got {type(result).__name__}."
        )
    if metric not in (None, result.metric):
        raise InputError(f"These ranks are by {result.metric}. Pass across({metric!r}).")
    names, ranks = result.table["learner"].tolist(), result.table["mean_rank"].tolist()
    ax = axes(ax, 7, rows_height(names) + 1)
    count = len(names)
    for place, rank in enumerate(ranks):
        ax.plot(rank, place, "o", color=COLOURS[0])
        text = f"{rank:.2f}"
        ax.annotate(text, (rank, place), (6, 0), textcoords="offset points", va="center", size=8)
    # The bars stand left of rank 1, beside the names that they join.
    step = 0.035 * count
    for number, clique in enumerate(result.cliques, 1):
        ends = names.index(clique[0]) - 0.2, names.index(clique[-1]) + 0.2
        left = 1 - step * (len(result.cliques) + 2 - number)
        ax.plot([left, left], ends, color="black", linewidth=3, solid_capstyle="butt")
    name_rows(ax, names)
    ticks = MaxNLocator(8, integer=True).tick_values(1, count)
    ax.set_xticks(sorted({1, *(tick for tick in ticks if count / 10 < tick <= count)}))
    ax.set_xlim(1 - step * (len(result.cliques) + 2), count + 3 * step)
    ax.spines["left"].set_visible(False)
    ax.grid(axis="y", color="#eeeeee")
    ax.set_xlabel(
        f"Mean rank by {plain(result.metric)} over {len(result.ranks)} data sets (1 is best)\n"
        f"A bar joins learners not told apart at {result.alpha:g}"
    )
    return ax
