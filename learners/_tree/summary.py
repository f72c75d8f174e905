"""What the training labels in each leaf were, for a reader."""

import numpy as np
import pandas as pd
from scipy.stats import CensoredData, ecdf

from rankeval._utils import Array, Floats
from rankeval.metrics import Target, rank, sum_by

# A label as it is shown: a number, or the text of a date or a category.
Label = float | str


def label_ranges(leaves: Array, target: Target) -> list[list[Label]]:
    """The lowest, median and highest label of each leaf, given the leaf of each row.

    Limits are no measurements, so they give only a median, and only if they are survival times.
    """
    by_label = rank(target.labels).order
    order, bounds = rank(leaves[by_label])
    if target.censoring is not None:
        parts = np.split(by_label[order], bounds[1:-1])
        return [[np.nan, _median_time(target, rows), np.nan] for rows in parts]
    firsts, lasts = bounds[:-1], bounds[1:] - 1
    picks = by_label[order[np.concatenate([firsts, (firsts + lasts) // 2, lasts])]]
    values = target.as_given(picks)
    shown = values.tolist() if values.dtype.kind in "biuf" else list(map(str, pd.Index(values)))
    return [shown[leaf :: len(firsts)] for leaf in range(len(firsts))]


def label_totals(leaves: Array, target: Target) -> Floats:
    """A row for each leaf: its mean label, its weight, and the share of that on limits."""
    weights = np.ones(len(target)) if target.weights is None else target.weights
    totals = sum_by(leaves, weights)
    shares, none = weights / totals[leaves], np.full(len(totals), np.nan)
    if target.censoring is not None:
        return np.column_stack([none, totals, sum_by(leaves, shares * (target.censoring != 0))])
    means = sum_by(leaves, shares * target.labels) if target.are_numbers else none
    return np.column_stack([means, totals, none])


def _median_time(target: Target, rows: Array) -> float:
    """Kaplan and Meier's estimate; NaN if more than half of the rows outlive their follow-up."""
    if target.censoring is None or not (target.is_right_censored and target.are_numbers):
        return np.nan
    curve = ecdf(CensoredData.right_censored(target.labels[rows], target.censoring[rows] > 0)).sf
    return float(np.append(curve.quantiles[curve.probabilities <= 0.5 + 1e-12], np.nan)[0])
