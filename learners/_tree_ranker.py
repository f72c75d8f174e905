"""Fitting and reading one oriented tree: all that `CRank` and `TreeRank` share."""

import numbers
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from learners._base import draw_seed
from learners._growing import TreeLearner
from learners._labels import row_weights
from learners._tree.copies import independent_rows
from learners._tree.pruning import choose_price, splits_worth
from learners._tree.rules import Label, leaf_rules
from learners._tree.sorting import presort
from learners._tree.tree import Tree
from rankeval._utils import Array, Features, Floats, check_count
from rankeval.exceptions import InputError
from rankeval.metrics import Target, rank

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class TreeRanker(TreeLearner):
    _tree: Tree
    _leaf_labels: list[list[Label]]  # the lowest, median and highest label of each leaf, best first
    prune_price_: float
    _default_depth = 12  # before pruning
    _evidence = 10.0  # near the most that noise reaches in a search

    def fit(self, X: Features, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow the tree, and prune it if `prune` says so.

        Parameters
        ----------
        X : array or data frame of shape (n_samples, n_features)
            The features. A pandas or Polars frame may hold text, dates and missing values.
        y : array-like of shape (n_samples,)
            The labels: finite numbers, or anything else with an order.
        sample_weight : array-like of shape (n_samples,), optional
            A non-negative weight for each row. A row of weight 0 is left out.

        Returns
        -------
        self
            The fitted estimator.
        """
        matrix, target = self._training(X, y, sample_weight)
        price = self._given_price()
        objective = self._objective(target)
        orders = presort(matrix, objective.labels)
        independent = independent_rows(orders) if self.splitter == "leafrank" else None
        grower = self._grower(matrix, independent=independent)
        # Only a classifier draws random numbers; the built-in splitters leave the state alone.
        seed = 0 if isinstance(self.splitter, str) else draw_seed(self.random_state)
        random = np.random.default_rng(seed)
        if price is None:
            price = choose_price(grower, orders, objective, self.prune_folds, random)
        tree = grower.grow(orders, row_weights(target), random)
        del orders
        self._tree = tree.pruned(splits_worth(tree, price)) if price else tree
        self.prune_price_ = price
        self._leaf_labels = self._describe_leaves(matrix, target)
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

    def _describe_leaves(self, matrix: Array, target: Target) -> list[list[Label]]:
        by_label = rank(target.labels).order
        order, bounds = rank(self._places()[self._tree.apply(matrix)][by_label])
        firsts, lasts = bounds[:-1], bounds[1:] - 1
        picks = by_label[order[np.concatenate([firsts, (firsts + lasts) // 2, lasts])]]
        values = target.as_given(picks)
        shown = values.tolist() if values.dtype.kind in "biuf" else list(map(str, pd.Index(values)))
        return [shown[leaf :: len(firsts)] for leaf in range(len(firsts))]

    def _places(self) -> Array:
        """For each leaf, how many leaves rank above it."""
        places = np.zeros(len(self._tree.cells), np.int64)
        leaves = self._tree.leaves()
        places[leaves] = np.arange(len(leaves))
        return places

    def predict(self, X: Features) -> Floats:
        """Score each row by the place of its cell.

        Parameters
        ----------
        X : array or data frame of shape (n_samples, n_features)
            Rows with the same columns as in `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            Scores in (0, 1]. Of the 2^D cells that a full tree of depth D has, the k-th from the
            top, counting from 0, scores (2^D − k) / 2^D.
        """
        matrix = self._matrix(X)
        return np.ascontiguousarray(self._tree.cells["score"])[self._tree.apply(matrix)]

    def apply(self, X: Features) -> Array:
        """Find the cell that each row falls in.

        Parameters
        ----------
        X : array or data frame of shape (n_samples, n_features)
            Rows with the same columns as in `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            Each cell's number, which is its row in `rules`. Cell 0 ranks highest.
        """
        matrix = self._matrix(X)
        return self._places()[self._tree.apply(matrix)]

    def rules(self) -> pd.DataFrame:
        """Describe the cells, highest first.

        Returns
        -------
        pandas.DataFrame
            For each cell, its `score`, its number of training `rows`, their `label_min`,
            `label_median` and `label_max`, and the `rule` that a row must meet to fall in it.
        """
        check_is_fitted(self)
        leaves = self._tree.cells[self._tree.leaves()]
        table = pd.DataFrame(self._leaf_labels, columns=["label_min", "label_median", "label_max"])
        table.insert(0, "score", leaves["score"])
        table.insert(1, "rows", leaves["rows"].astype(np.int64))
        return table.assign(rule=leaf_rules(self._tree, self._schema)).rename_axis("cell")

    def plot(self, ax: "Axes | None" = None, max_depth: int = 3) -> "Axes":
        """Draw the tree from left to right, with the higher cells above the lower.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. The default is a new figure, sized to fit the tree.
        max_depth : int, default=3
            How many levels of splits to show.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that hold the drawing.
        """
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
        return np.compress(self._tree.cells["higher"] >= 0, self._tree.cells["gain"])

    @property
    def _trees(self) -> list[Tree]:
        return [self._tree]
