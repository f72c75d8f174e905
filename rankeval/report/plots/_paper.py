"""The paper's figure: the regression function, and what each learner made of it."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from rankeval._utils import Floats, check_count
from rankeval.datasets import paper_function
from rankeval.exceptions import InputError
from rankeval.report.plots._style import COLOURS, axes, legend_below, name_rows, rows_height

if TYPE_CHECKING:
    from rankeval.harness import PaperResult

LANE_INCHES = 0.7


def paper_scores(
    result: "PaperResult",
    window: tuple[float, float] = (0.415, 0.51),
    seed: int = 0,
    *,
    ax: Axes | None = None,
) -> Axes:
    """m(x) behind each learner's score on one draw of `paper_experiment`, a learner to a row.

    The default window is where m oscillates; (0, 1) shows it all. Only order matters, so each
    curve is stretched to the height of its row.
    """
    if not hasattr(result, "_scores_of"):
        raise InputError(f"result must come from paper_experiment; got {type(result).__name__}.")
    if not 0 <= window[0] < window[1] <= 1:
        raise InputError(f"window must be (from, to) between 0 and 1; got {window!r}.")
    scores = result._scores_of(check_count("seed", seed, 0, result.seeds - 1))
    ax = axes(ax, 7, rows_height(scores, LANE_INCHES) + 0.8, ["m", "score"])
    grid = np.linspace(window[0], window[1], 400)
    truth = paper_function(grid)
    lines = []
    for place, (x, score) in enumerate(scores.values()):
        inside = (window[0] <= x) & (x <= window[1]) & np.isfinite(score)
        lines = ax.plot(grid, place - _stretched(truth), color="#aaaaaa", linewidth=2.5)
        heights = place - _stretched(score[inside])
        lines += ax.step(x[inside], heights, where="mid", color=COLOURS[0], linewidth=1.4)
        ax.axhline(place + 0.5, color="#dddddd", linewidth=0.6)
    name_rows(ax, list(scores))
    ax.set(xlim=window, xlabel="x")
    if lines:
        legend_below(ax, lines, [f"m(x), which spans {np.ptp(truth):.2g} here", "the score"])
    return ax


def _stretched(values: Floats) -> Floats:
    if not len(values) or not np.ptp(values):
        return np.zeros(len(values))
    stretched: Floats = 0.8 * ((values - values.min()) / np.ptp(values) - 0.5)
    return stretched
