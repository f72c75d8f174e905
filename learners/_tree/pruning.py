"""Weakest-link pruning on the tree's own criterion, with the size chosen on held-out folds."""

from dataclasses import replace

import numpy as np

from learners._labels import row_weights
from learners._tree.copies import assign_folds
from learners._tree.grower import Grower
from learners._tree.sorting import restrict
from learners._tree.tree import Tree
from rankeval._utils import Array, Floats, Indices, kernel
from rankeval.metrics import Target

# The prices of a leaf, in units of the criterion, that cross-validation chooses among.
PRICES = np.append(np.geomspace(0.1, 1e-8, 43), 0.0)


def splits_worth(tree: Tree, price: float) -> Array:
    """Which cells split in the subtree that maximises its criterion less `price` a leaf.

    These subtrees are nested, and are those that cutting the weakest link in turn passes through.
    """
    higher, gains = (np.ascontiguousarray(tree.cells[name]) for name in ("higher", "gain"))
    if price == 0:
        return higher >= 0
    return _worthy(higher, gains, price)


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


def choose_price(
    grower: Grower, orders: Indices, target: Target, folds: int, random: np.random.Generator
) -> float:
    """The highest price that scores within one standard error of the best on held-out rows."""
    fold_of, weights = assign_folds(orders, folds), row_weights(target)
    curves = []
    for fold in range(folds):
        held = fold_of == fold
        own = replace(target, weights=weights).take(held)
        if held.all() or len(np.unique(own.labels)) < 2:
            continue
        tree = grower.grow(restrict(orders, ~held), weights, random)
        leaves = tree.apply(grower.X, np.flatnonzero(held))
        curves.append([grower.measure(own, _scores(tree, price)[leaves]) for price in PRICES])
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
    splits, parents, depths = splits_worth(tree, price), tree.parents(), tree.cells["depth"]
    scores: Floats = tree.cells["score"].copy()
    for depth in range(1, depths.max() + 1):
        merged = (depths == depth) & ~splits[parents]
        scores[merged] = scores[parents[merged]]
    return scores
