"""Fitting and reading one oriented tree: all that `CRank` and `TreeRank` share."""

import numbers
from collections.abc import Iterator
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from learners._base import draw_seed
from learners._growing import TreeLearner
from learners._labels import row_weights
from learners._response import label_keys
from learners._tree.copies import held_out, independent_rows
from learners._tree.pruning import best_of_size, choose_price, splits_worth
from learners._tree.rules import Rules
from learners._tree.shrinking import choose_strength, shrunk
from learners._tree.sorting import presort, restrict
from learners._tree.summary import Label, label_ranges, label_totals
from learners._tree.tree import Tree
from rankeval._utils import Array, Estimator, Features, Floats, Ids, Mask, check_choice, check_count
from rankeval.exceptions import InputError
from rankeval.metrics import Target

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class TreeRanker(TreeLearner):
    _tree: Tree
    _leaf_labels: list[list[Label]]  # the lowest, median and highest label of each leaf, best first
    prune_price_: float
    shrinkage_: float
    # Models from before these were added have no values of their own for them.
    _leaf_totals: Floats | None = None
    leaf_scores: str = "order"
    max_leaves: int | None = None
    _default_depth = 12  # before pruning
    _evidence = 10.0  # near the most that noise reaches in a search

    def fit(
        self,
        X: Features,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: Ids | None = None,
        *,
        split_by: Ids | None = None,
        time: ArrayLike | None = None,
        gap: int = 0,
    ) -> Self:
        """Grow the tree, and prune it if `prune` says so.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            The features. A pandas or Polars frame may hold text, dates and missing values.
        y : array-like or Censored of shape (n_samples,)
            The labels: finite numbers, or anything else with an order.
        sample_weight : array-like of shape (n_samples,), optional
            A non-negative weight for each row. A row of weight 0 is left out.
        groups : array-like of shape (n_samples,), optional
            An id for each row, such as its date or query. Only the order inside a group is learnt.
        split_by : array-like of shape (n_samples,), optional
            An id for each row, such as its patient. The rows of one id are held out together.
        time : array-like of shape (n_samples,), optional
            Each row's time. Rows are then held out in blocks of time.
        gap : int, default=0
            How many distinct times lie between held-out rows and the rows that are trained on.

        Returns
        -------
        self
            The fitted estimator.
        """
        matrix, target = self._training(X, y, sample_weight, groups, split_by, time, gap)
        check_choice("leaf_scores", self.leaf_scores, ("order", "shrunk"))
        most = None if self.max_leaves is None else check_count("max_leaves", self.max_leaves, 2)
        price, objective, is_shrunk = (
            self._given_price(),
            self._objective(target),
            self.leaf_scores == "shrunk",
        )
        orders, weights = presort(matrix, label_keys(objective.target)), row_weights(target)
        independent = independent_rows(orders) if self.splitter == "leafrank" else None
        grower = self._grower(matrix, objective, independent=independent)
        # Only a classifier draws random numbers; the built-in splitters leave the state alone.
        seed = 0 if isinstance(self.splitter, str) else draw_seed(self.random_state)
        random = np.random.default_rng(seed)

        def trials() -> Iterator[tuple[Tree, Mask, Mask]]:
            for seen, held in held_out(orders, target, self.prune_folds):
                yield grower.grow(restrict(orders, seen), weights, random), seen, held

        self.prune_price_ = choose_price(trials(), grower) if price is None else price
        self.shrinkage_ = 0.0
        if is_shrunk:
            response = grower.response(orders).times(independent_rows(orders).sum() / weights.sum())
            self.shrinkage_ = choose_strength(trials(), matrix, response)
        tree = grower.grow(orders, weights, random)
        splits, worth = splits_worth(tree, self.prune_price_), tree.cells["gain"]
        if is_shrunk:
            tree, worth = shrunk(tree, matrix, response, self.shrinkage_)
            splits &= splits_worth(tree, 1e-15, worth)
        self._tree = tree.pruned(best_of_size(tree, splits, worth, most) if most else splits)
        self._describe(self._places()[self._tree.apply(matrix)], target)
        self._fitted = True
        return self

    def _describe(self, leaves: Array, target: Target) -> None:
        self._leaf_labels = label_ranges(leaves, target)
        self._leaf_totals = label_totals(leaves, target)

    def _given_price(self) -> float | None:
        """The price of a leaf, or None where cross-validation is to choose it."""
        check_count("prune_folds", self.prune_folds, 2)
        is_free = self.max_depth is None and self.max_leaves is None and self.leaf_scores == "order"
        prune = is_free if self.prune == "auto" else self.prune
        if isinstance(prune, bool | np.bool_):
            return None if prune else 0.0
        if not isinstance(prune, numbers.Real) or not 0 <= float(prune) < np.inf:
            raise InputError(
                f"prune must be 'auto', True, False or the least gain of a leaf; got {prune!r}."
            )
        return float(prune)

    def _places(self) -> Array:
        """For each leaf, how many leaves rank above it."""
        places = np.zeros(len(self._tree.cells), np.int64)
        leaves = self._tree.leaves()
        places[leaves] = np.arange(len(leaves))
        return places

    def predict(self, X: Features) -> Floats:
        """Score each row by its cell.

        Parameters
        ----------
        X : array or data frame of shape (n_samples, n_features)
            Rows with the same columns as in `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            With ``leaf_scores="order"``, the k-th from the top, counting from 0, of the 2^D cells
            that a full tree of depth D has scores (2^D − k) / 2^D. With "shrunk", a score
            estimates the share of labels below the row's, or for survival times 1 less the ratio
            of the row's hazard to the average.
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
            `label_median` and `label_max`, the `rule` that a row must meet to fall in it, the
            rows' weighted `label_mean`, and their total `weight`. For censored labels, `censored`
            is the share of that weight on limits, and the label's columns are NaN, but for the
            Kaplan–Meier median of survival times.
        """
        check_is_fitted(self)
        leaves = self._tree.cells[self._tree.leaves()]
        table = pd.DataFrame(self._leaf_labels, columns=["label_min", "label_median", "label_max"])
        table.insert(0, "score", leaves["score"])
        table.insert(1, "rows", leaves["rows"].astype(np.int64))
        table["rule"] = Rules(self._tree, self._schema).leaves()
        if self._leaf_totals is not None:
            table["label_mean"], table["weight"], limits = self._leaf_totals.T
            table = table if np.isnan(limits).all() else table.assign(censored=limits)
        return table.rename_axis("cell")

    def plot(self, ax: "Axes | None" = None, max_depth: int = 3) -> "Axes":
        """Draw the tree from left to right, with the higher side of each split above the lower.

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
        return draw(Rules(self._tree, self._schema), self.rules(), ax, max_depth)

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


def remember_labels(model: Estimator, X: Features, target: Target) -> None:
    """Have a tree that was fitted on a target's turned or coded labels show them as written."""
    if isinstance(model, TreeRanker):
        leaves, target = model.apply(X), target.reversed() if target.is_reversed else target
        if (unused := target.weightless()) is not None:
            leaves, target = leaves[~unused], target.take(~unused)
        model._describe(leaves, target)
