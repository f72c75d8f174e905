"""The target of a fit: checked against X, and turned into the weights and ranks that fits use."""

import warnings

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import DataConversionWarning

from rankeval._utils import Features, Floats, Ids
from rankeval.exceptions import InputError
from rankeval.metrics import Target, rank_within, rescaled, warn_of_different_indexes


def check_target(
    X: Features, y: ArrayLike | None, sample_weight: ArrayLike | None, groups: Ids | None = None
) -> Target:
    """Finite labels, with their weights and groups, one for each row of X."""
    # scikit-learn's checks look for its own words in this error and in the warning below.
    if y is None:
        raise InputError("fit requires y to be passed, but the target y is None.")
    target = Target.of(y, sample_weight, groups, names={"within": "groups"})
    if len(getattr(y, "shape", ())) == 2:
        message = "A column-vector y was passed when a 1d array was expected. It was flattened."
        warnings.warn(message, DataConversionWarning, stacklevel=4)
    if (infinite := np.isinf(target.labels)).any():
        raise InputError(
            f"y is infinite in {infinite.sum()} of {len(target)} rows, first at position "
            f"{infinite.argmax()}. Leave those rows out."
        )
    if (rows := count_rows(X)) != len(target):
        raise InputError(f"X has {rows} rows, but y has {len(target)}. Give one label a row.")
    warn_of_different_indexes({"X": X, "y": y, "sample_weight": sample_weight, "groups": groups})
    return target


def count_rows(X: Features) -> int:
    return X.shape[0] if hasattr(X, "shape") else len(np.asarray(X, dtype=object))


def row_weights(target: Target) -> Floats:
    """A weight for every row, on a scale at which their products cannot overflow."""
    return np.ones(len(target)) if target.weights is None else rescaled(target.weights)


def averaging_one(target: Target) -> Floats:
    """Other libraries' penalties and leaf sizes are set for weights that average 1."""
    weights = row_weights(target)
    return weights / float(weights.mean())


def mid_ranks(target: Target) -> Floats:
    """Each row's share of its group's weight that has a lower label, and half of the equal."""
    groups = np.zeros(len(target)) if target.groups is None else target.groups.dense()
    codes, mass = groups.astype(np.uint32), row_weights(target)
    # Each group's weight sums to 1, so a light group loses no digits to a heavy one before it.
    mass = mass / np.bincount(codes, mass)[codes]
    starts = np.append(0, np.cumsum(np.bincount(codes))).astype(np.uint32)
    ranking, firsts = rank_within(np.ascontiguousarray(target.labels), codes, starts)
    levels = ranking.levels()
    edges = np.append(0, np.cumsum(np.bincount(levels, mass)))
    ranks: Floats = (edges[levels] + edges[levels + 1]) / 2 - edges[firsts[codes]]
    return ranks
