"""Weakest-link pruning on the tree's own criterion, with the size chosen on held-out folds."""

from collections.abc import Iterable

import numpy as np

from learners._tree.grower import Grower
from learners._tree.tree import Tree
from rankeval._utils import Array, Floats, Mask, kernel

# The prices of a leaf, in units of the criterion, that cross-validation chooses among.
PRICES = np.append(np.geomspace(0.1, 1e-8, 43), 0.0)


def splits_worth(tree: Tree, price: float, gains: Floats | None = None) -> Array:
    """Which cells split in the subtree that maximises its gains less `price` a leaf.

    These subtrees are nested, and are those that cutting the weakest link in turn passes through.
    The gains are the tree's own, unless others are given.
    """
    higher, own = (np.ascontiguousarray(tree.cells[name]) for name in ("higher", "gain"))
    return _worthy(higher, own if gains is None else gains, price) if price else higher >= 0


def best_of_size(tree: Tree, splits: Array, gains: Floats, leaves: int) -> Array:
    """Which of `splits` to keep for the largest sum of gains with at most so many leaves.

    Weakest-link pruning skips sizes, so each cell shares its splits out between its children.
    """
    if splits.sum() < leaves:
        return splits
    higher = tree.cells["higher"]
    best = [np.zeros(1)] * len(higher)  # for each cell, the gain of 0, 1, … splits from it down
    for cell in np.flatnonzero(splits)[::-1]:
        fewer, more = sorted(best[higher[cell] : higher[cell] + 2], key=len)
        sums = np.append(0, np.full(len(fewer) + len(more) - 1, -np.inf))
        for count, own in enumerate(fewer, start=1):
            part = sums[count : count + len(more)]
            np.maximum(part, gains[cell] + own + more, out=part)
        best[cell] = sums[:leaves]
    kept, waiting = np.zeros(len(higher), np.bool_), [(0, leaves - 1)]
    while waiting:
        cell, count = waiting.pop()
        if count:
            kept[cell], (first, second) = True, best[higher[cell] : higher[cell] + 2]
            shares = np.arange(max(0, count - len(second)), min(count, len(first)))
            share = shares[np.argmax((first[shares] + second[count - 1 - shares]).round(12))]
            waiting += [(higher[cell], share), (higher[cell] + 1, count - 1 - share)]
    return kept


@kernel
def _worthy(higher: Array, gains: Floats, price: float) -> Array:
    worth, splits = np.zeros(len(higher)), np.zeros(len(higher), np.bool_)
    for cell in range(len(higher) - 1, -1, -1):
        if higher[cell] >= 0:
            first = higher[cell]
            worth[cell] = max(gains[cell] - price + worth[first] + worth[first + 1], 0)
            splits[cell] = worth[cell] > price * 1e-9
    for cell in range(len(higher)):
        if higher[cell] >= 0 and not splits[cell]:
            splits[higher[cell]] = splits[higher[cell] + 1] = False
    return splits


def choose_price(trials: Iterable[tuple[Tree, Mask, Mask]], grower: Grower) -> float:
    """The highest price that scores within one standard error of the best on held-out rows."""
    objective, curves = grower.objective, []
    for tree, _, held in trials:
        own, leaves = objective.target.take(held), tree.apply(grower.X, np.flatnonzero(held))
        curves.append([objective.measure(own, _scores(tree, price)[leaves]) for price in PRICES])
    values = np.array([curve for curve in curves if not np.isnan(curve).any()])
    if len(values) < 2:
        return 0.0
    # A split on noise only reorders rows that were tied, which costs nothing on average. The
    # curve is therefore flat past the right size, and its maximum lies anywhere on the flat.
    means = values.mean(axis=0)
    losses = values[:, [np.argmax(means >= means.max() - 1e-9)]] - values
    errors = losses.std(axis=0, ddof=1) / np.sqrt(len(values))
    return float(PRICES[np.argmax(losses.mean(axis=0) <= errors + 1e-9)])


def _scores(tree: Tree, price: float) -> Floats:
    """Each cell's score once the tree is pruned: that of its last ancestor to be kept."""
    splits, parents = splits_worth(tree, price), tree.parents()
    scores: Floats = tree.cells["score"].copy()
    for tier in tree.tiers():
        merged = tier[~splits[parents[tier]]]
        scores[merged] = scores[parents[merged]]
    return scores
