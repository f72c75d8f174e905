"""From an estimator's parameters to a grower and its rows, for trees and forests alike."""

import functools
import math
import numbers
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from learners._base import Training
from learners._design import Design
from learners._tree.box import split_by_box
from learners._tree.classifier import split_by_classifier
from learners._tree.cuts import split_by_cut
from learners._tree.frontier import Splitter
from learners._tree.grower import Grower
from learners._tree.leafrank import split_by_leafrank
from learners._tree.tree import MAX_DEPTH
from rankeval._utils import Array, Floats, check_choice, check_count
from rankeval.exceptions import InputError
from rankeval.metrics import (
    CRITERIA,
    Levels,
    Statistic,
    check_classes,
    convert,
    rank,
    ranked,
    rescaled,
    sum_by,
)

SPLITTERS = ("cut", "box", "leafrank")


def make_grower(
    params: dict[str, Any],
    criterion: str,
    X: Array,
    categorical: Array,
    default_depth: int,
    evidence: float,
    independent: Array | None = None,
) -> Grower:
    """Check the parameters that all tree learners share. The last two are LeafRank's."""
    depth = default_depth if params["max_depth"] is None else params["max_depth"]
    check_count("max_depth", depth, 1)
    if depth > MAX_DEPTH:
        raise InputError(f"max_depth is at most {MAX_DEPTH}, or scores would merge; got {depth}.")
    check_count("min_samples_leaf", params["min_samples_leaf"], 1)
    check_count("leafrank_depth", params["leafrank_depth"], 1)
    leafrank = functools.partial(
        split_by_leafrank,
        depth=int(params["leafrank_depth"]),
        evidence=evidence,
        independent=independent,
    )
    return Grower(
        X=X,
        categorical=categorical,
        criterion=CRITERIA[criterion],
        splitter=_splitter(params["splitter"], leafrank, X, categorical),
        max_depth=int(depth),
        min_rows=int(params["min_samples_leaf"]),
        max_features=_feature_count(params.get("max_features"), X.shape[1]),
    )


def _splitter(splitter: Any, leafrank: Splitter, X: Array, categorical: Array) -> Splitter:
    if isinstance(splitter, str):
        check_choice("splitter", splitter, SPLITTERS)
        return {"cut": split_by_cut, "box": split_by_box, "leafrank": leafrank}[splitter]
    if isinstance(splitter, type) or not hasattr(splitter, "fit") or not is_classifier(splitter):
        raise InputError(
            "splitter must be 'cut', 'box', 'leafrank' or a scikit-learn classifier, such as "
            f"LogisticRegression(); got {splitter!r}."
        )
    design = Design(X, categorical, "scaled")
    return functools.partial(split_by_classifier, classifier=splitter, design=design)


def _feature_count(wanted: Any, features: int) -> int:
    if wanted is None:
        return features
    if wanted in ("sqrt", "log2"):
        return max(1, int(math.sqrt(features) if wanted == "sqrt" else math.log2(features)))
    if isinstance(wanted, numbers.Integral) and 1 <= int(wanted) <= features:
        return int(wanted)
    if isinstance(wanted, float) and 0 < wanted <= 1:
        return math.ceil(wanted * features - 1e-9)
    raise InputError(
        f"max_features must be a count from 1 to {features}, a share in (0, 1], 'sqrt', 'log2' "
        f"or None; got {wanted!r}."
    )


def targets(rows: Training, y: Any, criterion: str, threshold: Any) -> tuple[Array, Floats]:
    """The labels to grow on, which "auc" makes two classes, and a weight for every row."""
    check_choice("criterion", criterion, CRITERIA)
    weights = np.ones(len(rows.labels)) if rows.weights is None else rescaled(rows.weights)
    if criterion == "auc":
        return _two_classes(rows, y, weights, threshold), weights
    statistic = Statistic(CRITERIA[criterion])
    if statistic.criterion.is_strict:
        statistic.warn_of_ties(criterion, ranked(rows.labels, rows.labels, rows.weights))
    return rows.labels, weights


def _two_classes(rows: Training, y: Any, weights: Floats, threshold: Any) -> Array:
    if isinstance(threshold, str) and convert(y, "y").are_numbers:
        check_choice("threshold", threshold, ["median"])
    levels = rank(rows.labels).levels().astype(np.int64)
    top = int(levels.max())
    if top < 2:
        return levels
    if isinstance(threshold, str) and threshold == "median":
        # Lowered a hair, so that an even split is not decided by rounding in the weights.
        mass = Levels.of(sum_by(levels, weights))
        median = int(np.argmax(mass.below + mass.mass >= mass.above * (1 - 1e-12)))
        return (levels > min(median, top - 1)).astype(np.int64)
    positive = check_classes({"y_true": y}, rows.kept, "raise", level=threshold).columns[0]
    if positive.all() or not positive.any():
        raise InputError(f"threshold={threshold!r} leaves all the labels on one side.")
    return positive.astype(np.int64)
