"""Fitting and reading one oriented tree: all that `CRank` and `TreeRank` share."""

import numbers
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from learners._base import TableRanker, Training, draw_seed
from learners._growing import make_grower, targets
from learners._tree.copies import independent_rows
from learners._tree.pruning import choose_price, splits_worth
from learners._tree.rules import leaf_rules
from learners._tree.sorting import presort
from learners._tree.tree import Tree
from rankeval._utils import Array, Floats, check_count
from rankeval.exceptions import InputError
from rankeval.metrics import own_values, rank

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# How deep a tree grows when no depth is given, before it is pruned.
DEFAULT_DEPTH = 12
# The F statistic that a LeafRank condition needs: near the most that noise reaches in a search.
EVIDENCE = 10.0


class TreeRanker(TableRanker):
    _tree: Tree
    _leaf_labels: list[list[Any]]  # the lowest, median and highest label of each leaf, best first
    prune_price_: float
    _pools_rare_categories = True

    def _objective(self) -> tuple[str, Any]:
        """The criterion's name, and the threshold that makes two classes for "auc"."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the tree, and prune it if `prune` says so."""
        rows = self._training(X, y, sample_weight)
        params, (criterion, threshold) = self.get_params(deep=False), self._objective()
        price = self._given_price()
        labels, weights = targets(rows, y, criterion, threshold)
        orders = presort(rows.X, labels)
        independent = independent_rows(orders) if self.splitter == "leafrank" else None
        defaults = (DEFAULT_DEPTH, EVIDENCE, independent)
        grower = make_grower(params, criterion, rows.X, self._schema.categorical, *defaults)
        # Only a classifier draws random numbers; the built-in splitters leave the state alone.
        seed = 0 if isinstance(self.splitter, str) else draw_seed(self.random_state)
        random = np.random.default_rng(seed)
        if price is None:
            price = choose_price(grower, orders, labels, weights, self.prune_folds, random)
        tree = grower.grow(orders, weights, random)
        del orders
        self._tree = tree.pruned(splits_worth(tree, price)) if price else tree
        self.prune_price_ = price
        self._leaf_labels = self._describe_leaves(rows, y)
        self._fitted = True
        return self

    def _given_price(self) -> float | None:
        """The price of a leaf, or None where cross-validation is to choose it."""
        check_count("prune_folds", self.prune_folds, 2)
        prune = self.max_depth is None if self.prune == "auto" else self.prune
        if isinstance(prune, bool | np.bool_):
            return None if prune else 0.0
        if not isinstance(prune, numbers.Real) or not 0 <= float(prune) < np.inf:
            raise InputError(
                f"prune must be 'auto', True, False or the least gain of a leaf; got {prune!r}."
            )
        return float(prune)

    def _describe_leaves(self, rows: Training, y: Any) -> list[list[Any]]:
        by_label = rank(rows.labels).order
        order, bounds = rank(self._places()[self._tree.apply(rows.X)][by_label])
        firsts, lasts = bounds[:-1], bounds[1:] - 1
        picks = by_label[order[np.concatenate([firsts, (firsts + lasts) // 2, lasts])]]
        values = own_values(y, "y", rows.kept, picks)
        shown = values.tolist() if values.dtype.kind in "biuf" else list(map(str, pd.Index(values)))
        return [shown[leaf :: len(firsts)] for leaf in range(len(firsts))]

    def _places(self) -> Array:
        """For each leaf, how many leaves rank above it."""
        places = np.zeros(len(self._tree.cells), np.int64)
        leaves = self._tree.leaves()
        places[leaves] = np.arange(len(leaves))
        return places

    def predict(self, X: Any) -> Floats:
        """The paper's score of each row's cell, 2^D − k, over 2^D: in (0, 1], higher is better."""
        matrix = self._matrix(X)
        scores: Floats = np.ascontiguousarray(self._tree.cells["score"])[self._tree.apply(matrix)]
        return scores

    def apply(self, X: Any) -> Array:
        """Each row's cell, as its row in `rules()`: 0 is the highest."""
        matrix = self._matrix(X)
        places: Array = self._places()[self._tree.apply(matrix)]
        return places

    def rules(self) -> pd.DataFrame:
        """The cells, highest first: score, training rows, their labels' range, and the rule."""
        check_is_fitted(self)
        leaves = self._tree.cells[self._tree.leaves()]
        table = pd.DataFrame(self._leaf_labels, columns=["label_min", "label_median", "label_max"])
        table.insert(0, "score", leaves["score"])
        table.insert(1, "rows", leaves["rows"].astype(np.int64))
        return table.assign(rule=leaf_rules(self._tree, self._schema)).rename_axis("cell")

    def plot(self, ax: "Axes | None" = None, max_depth: int = 3) -> "Axes":
        """Draw the top `max_depth` levels of the tree, with the higher cells above the lower."""
        from learners._tree.drawing import draw

        check_is_fitted(self)
        check_count("max_depth", max_depth, 1)
        return draw(self._tree, self._schema, self._leaf_labels, ax, max_depth)

    @property
    def n_leaves_(self) -> int:
        """The number of cells in the final partition."""
        check_is_fitted(self)
        return len(self._tree.leaves())

    @property
    def gains_(self) -> Floats:
        """What each split adds to the training criterion, which is 0.5 plus their sum."""
        check_is_fitted(self)
        gains: Floats = self._tree.cells["gain"][self._tree.cells["higher"] >= 0]
        return gains

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of the gains."""
        check_is_fitted(self)
        return as_shares(self._tree.feature_gains(self.n_features_in_))


def as_shares(amounts: Floats) -> Floats:
    shares: Floats = amounts / (amounts.sum() or 1.0)
    return shares
