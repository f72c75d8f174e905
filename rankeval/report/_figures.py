"""Which plots a report shows, and their pictures."""

import base64
import io
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from matplotlib import style
from matplotlib.figure import Figure

from rankeval.exceptions import RankevalWarning, TiedLabelsWarning, UndefinedMetricWarning
from rankeval.metrics import reversed_order
from rankeval.report import _cells as cells, plots
from rankeval.report._sentences import named
from rankeval.report._view import View
from rankeval.report.plots._paper import LANE_INCHES
from rankeval.report.plots._style import rows_height
from rankeval.scoring import ScoreResult

# The bands' cost is rows × scores × resamples, held to this by drawing fewer resamples.
_BAND_WORK = 20_000_000
_MOST_RESAMPLES, _FEWEST_RESAMPLES = 200, 40
_MOST_BANDS, _MOST_DATASETS = 7, 12
_SQUARE, _WIDE = (3.8, 3.8), (4.8, 2.7)
# Text stays text, so that the browser's fonts serve every script.
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "rankeval"}


@dataclass(frozen=True)
class Picture:
    """`source` is a data URI, and `width` is in CSS pixels."""

    source: str
    width: int
    title: str
    caption: str


def pictures(view: View) -> list[Picture]:
    if isinstance(view.result, ScoreResult):
        made = _of_scores(view)
    else:
        made = _of_paper(view) if hasattr(view.result, "seeds") else _of_benchmark(view)
    # The page looks the same whatever the caller's own style is.
    with style.context(["default", _STYLE]):
        return list(made)


def _picture(
    draw: Callable[..., Any], size: tuple[float, float], title: str, caption: str
) -> Picture:
    """Draw on axes of this size in inches. The picture grows around them to hold the names."""
    figure, buffer = Figure(figsize=size), io.BytesIO()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", RankevalWarning)
        # The result's notes have these already.
        warnings.simplefilter("ignore", TiedLabelsWarning)
        warnings.simplefilter("ignore", UndefinedMetricWarning)
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        draw(ax=figure.add_axes((0, 0, 1, 1)))
        box = figure.get_tightbbox().padded(0.15)
        figure.savefig(buffer, format="svg", dpi=150, bbox_inches=box, metadata={"Date": None})
    remarks = (str(item.message) for item in caught if issubclass(item.category, RankevalWarning))
    source = "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()
    return Picture(
        source, round(box.width * 104), title, " ".join([caption, *dict.fromkeys(remarks)])
    )


def _of_scores(view: Any) -> Iterator[Picture]:
    result: ScoreResult = view.result
    rows = result._rows
    if len(result.scores) > 1:
        yield _picture(
            partial(plots.intervals, result),
            (3.8, rows_height(result.scores)),
            "Values and intervals",
            "Intervals may overlap where the paired test still tells two scores apart.",
        )
    if view.within is not None:
        # Curves of the pooled rows would compare rows that the table never does.
        caption = "A dotted line marks chance. Skipped groups are left blank."
        yield _picture(partial(plots.group_values, result), _WIDE, f"By {view.within}", caption)
        return
    weighted: dict[str, Any] = {"sample_weight": rows.weights}
    bands, about_bands = _bands(len(rows.ranked), len(rows.scores), view.confidence)
    options = {"cluster": rows.cluster, **bands, **weighted}
    low, high = rows.ranked.min(), rows.ranked.max()
    if ((rows.ranked == low) | (rows.ranked == high)).all():
        draw = partial(plots.roc, rows.ranked, rows.scores, **options)
        yield _picture(draw, _SQUARE, "ROC curves", f"The diagonal is chance. {about_bands}")
        return
    yield _picture(
        partial(plots.iroc, rows.ranked, rows.scores, **options),
        _SQUARE,
        "IROC curves",
        f"The mean of the ROC curves at every level of the label; its area is IAUC. {about_bands}",
    )
    leader = view.standing()["score"].iloc[0]
    yield _picture(
        partial(plots.level_rocs, rows.ranked, rows.scores[leader], **weighted),
        _SQUARE,
        f"{named(leader)} at several levels",
        "Each thin curve separates the rows that should rank first from the rest.",
    )
    scores = rows.scores
    if result.label in result.settings["lower_is_better"]:
        # The axis shows the label as written. Reversing both sides leaves each AUC as it is.
        scores = {name: reversed_order(values) for name, values in scores.items()}
    yield _picture(
        partial(plots.auc_profile, rows.label, scores, **weighted),
        _WIDE,
        f"AUC along {named(result.label)}",
        "How well each score separates the rows on either side of a level. The two ends rest on "
        "few rows, and are noisy.",
    )


def _bands(rows: int, scores: int, confidence: float) -> tuple[dict[str, Any], str]:
    resamples = min(_MOST_RESAMPLES, _BAND_WORK // (rows * scores))
    if scores > _MOST_BANDS:
        return {"bands": False}, "Bands are left out, since so many would hide the curves."
    if resamples < _FEWEST_RESAMPLES:
        return {"bands": False}, "Bands are left out, to keep the report on so large a table quick."
    caption = f"Bands are pointwise {cells.percent(confidence)} intervals from {resamples} "
    caption += "bootstrap samples"
    if resamples < _MOST_RESAMPLES:
        caption += f", fewer than the usual {_MOST_RESAMPLES} because the table is large"
    return {"n_resamples": resamples, "confidence": confidence}, f"{caption}."


def _of_learners(view: Any, dataset: str, where: str, remark: str = "") -> Iterator[Picture]:
    # The names of incomplete learners gain a count, which may take another line.
    block = view.standing(dataset)
    names = [r.learner + f" ({view.count(r)})" * (not r.complete) for r in block.itertuples()]
    yield _picture(
        partial(plots.intervals, view.result, dataset, confidence=view.confidence),
        (3.4, rows_height(names)),
        f"Means and intervals{where}",
        f"The diamond leads. A hollow dot lacks some {view.unit}. Intervals may overlap where "
        f"the paired test still tells two learners apart.{remark}",
    )
    if block["value"].notna().sum() > 1:
        yield _picture(
            partial(plots.accuracy_against_time, view.result, dataset),
            _WIDE,
            f"Accuracy against time{where}",
            "The line is the best value to be had in that time. Tuning is not counted.",
        )


def _of_benchmark(view: Any) -> Iterator[Picture]:
    if view.across is not None:
        few = " With fewer than six data sets, no pair can be told apart at 0.05."
        yield _picture(
            partial(plots.critical_difference, view.across),
            (3.4, rows_height(view.run.learners)),
            "Critical differences",
            "Pairs are tested by Wilcoxon's signed ranks, with Holm's correction."
            + few * (len(view.across.ranks) < 6),
        )
    names = list(view.run.datasets)
    cut = f" Only the first {_MOST_DATASETS} of the {len(names)} data sets are drawn."
    for place, name in enumerate(names[:_MOST_DATASETS]):
        remark = cut * (place == 0 and len(names) > _MOST_DATASETS)
        yield from _of_learners(view, name, f" on {named(name)}", remark)


def _of_paper(view: Any) -> Iterator[Picture]:
    size = (3.8, rows_height(view.run.learners, LANE_INCHES))
    yield _picture(
        partial(plots.paper_scores, view.result),
        size,
        "Where m(x) oscillates",
        "Four rows in five fall in this window, which squared error cannot see. The scores are "
        "from the first draw, and each curve is stretched to the height of its row.",
    )
    yield _picture(
        partial(plots.paper_scores, view.result, (0, 1)),
        size,
        "The whole of m(x)",
        "At this scale the window is flat, and a regression tree spends its splits elsewhere.",
    )
    yield from _of_learners(view, "paper", "")
