"""What the learners' plots need from their held-out scores."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rankeval.exceptions import collecting
from rankeval.metrics import Censored, IrocCurve, iroc_curve
from rankeval.report._plots._curves import draw_curves
from rankeval.report._standing import MOST_COLOURS, Coloured, Standing

_GRID = np.linspace(0, 1, 501)


def mean_curves(
    standing: Standing, predictions: pd.DataFrame, is_reversed: bool
) -> dict[str, IrocCurve]:
    """The mean over its folds of each of the best learners' curves, where all folds have one."""
    predictions = predictions.dropna(axis=1, how="all")
    if "relation" in predictions:
        if is_reversed:  # IAUC takes limits only above the labels, as they were written.
            signs = predictions["relation"].astype(str).str.translate(str.maketrans("<>", "><"))
            label, score = -predictions["label"], -predictions["score"]
            predictions = predictions.assign(label=label, score=score, relation=signs)
        if predictions["relation"].astype(str).str.startswith("<").any():
            return {}
    curves = {}
    for name in _drawn(standing):
        folds = predictions[predictions["learner"] == name].groupby("split")
        with collecting():  # The study has its own notes on these folds.
            own = [_curve(rows) for _, rows in folds]
        if own and not np.isnan(area := np.mean([curve.area for curve in own])):
            rates = [(curve.fpr, curve.tpr) for curve in own]
            if is_reversed and "relation" in predictions:
                rates = [(1 - tpr[::-1], 1 - fpr[::-1]) for fpr, tpr in rates]
            heights = np.mean([np.interp(_GRID, fpr, tpr) for fpr, tpr in rates], axis=0)
            error = abs(area - np.trapezoid(heights, _GRID))
            curves[name] = IrocCurve(np.r_[0, _GRID], np.r_[0, heights], float(area), error, 0)
    return curves


def _curve(rows: pd.DataFrame) -> IrocCurve:
    labels = (
        Censored(rows["label"], relation=rows["relation"]) if "relation" in rows else rows["label"]
    )
    return iroc_curve(labels, rows["score"], sample_weight=rows.get("weight"))


def standing_curves(standing: Standing, curves: Mapping[str, IrocCurve], ax: Axes | None) -> Axes:
    return draw_curves(curves, standing.pens(curves), "IAUC", ax)


def fold_ranks(standing: Standing, predictions: pd.DataFrame) -> tuple[pd.DataFrame, Coloured]:
    """The held-out rows, and the best learners' scores of them as ranks inside each fold."""
    ranks = predictions.groupby(["learner", "split"])["score"].transform(_mid_ranks)
    own = {name: predictions["learner"] == name for name in _drawn(standing)}
    scores = {name: ranks[rows].to_numpy() for name, rows in own.items()}
    return predictions[next(iter(own.values()))], Coloured(scores, standing.pens(scores))


def _mid_ranks(scores: pd.Series) -> pd.Series:
    return (scores.rank() - 0.5) / len(scores)


def _drawn(standing: Standing) -> list[str]:
    return list(standing.table.loc[standing.table["complete"], "name"].head(MOST_COLOURS))
