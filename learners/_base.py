"""What all the estimators share: checks on labels and weights, seeds, and IAUC as their score."""

import warnings
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from learners._features import Schema, as_table
from rankeval._utils import Array, Features, Floats
from rankeval.exceptions import InputError
from rankeval.metrics import (
    Target,
    check_weights,
    convert,
    iauc,
    rescaled,
    warn_of_different_indexes,
)

Seed: TypeAlias = int | np.random.RandomState | None


class Ranker(RegressorMixin, BaseEstimator):
    """An estimator whose predictions are scores: higher should mean a higher label."""

    def score(self, X: Features, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Measure the predictions by IAUC.

        Parameters
        ----------
        X : array or data frame of shape (n_samples, n_features)
            Rows with the same columns as in `fit`.
        y : array-like of shape (n_samples,)
            Their labels.
        sample_weight : array-like of shape (n_samples,), optional
            A non-negative weight for each row. A row of weight 0 is left out.

        Returns
        -------
        float
            `rankeval.iauc` of the predictions: 0.5 is chance, and 1 a perfect ranking.
        """
        return iauc(y, self.predict(X), sample_weight=sample_weight)


class Training(NamedTuple):
    """The rows of a fit that have a positive weight."""

    X: Array
    labels: Array
    weights: Floats | None
    groups: Array | None
    kept: Array | None


class TableRanker(Ranker):
    """A ranker that takes arrays, and data frames with text, dates and missing values."""

    _schema: Schema
    # A fit that fails midway must not leave the last model to read the new table's columns.
    _fitted = False
    _pools_rare_categories = False

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _training(self, X: Features, y: Any, sample_weight: Any, groups: Any = None) -> Training:
        self._fitted = False
        table = as_table(self, X, reset=True)
        labels, weights, codes = check_targets(self, X, y, sample_weight, groups)
        kept = None if weights is None or weights.all() else weights > 0
        if kept is not None and weights is not None:
            table, labels, weights = table[kept], labels[kept], weights[kept]
            codes = None if codes is None else codes[kept]
        self._schema = Schema.of(table, self._pools_rare_categories)
        return Training(self._schema.encode(table), labels, weights, codes, kept)

    def _matrix(self, X: Features) -> Array:
        check_is_fitted(self)
        return self._schema.encode(as_table(self, X, reset=False))


def check_targets(
    estimator: Any, X: Features, y: Any, sample_weight: Any, groups: Any = None
) -> tuple[Array, Floats | None, Array | None]:
    """The labels as ordered numbers, the weights, and the groups as codes, one a row of X."""
    if y is None:
        raise InputError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None."
        )
    labels, missing, _ = convert(y, "y")
    if len(getattr(y, "shape", ())) == 2:
        message = "A column-vector y was passed when a 1d array was expected. It was flattened."
        warnings.warn(message, DataConversionWarning, stacklevel=4)
    unusable = missing if missing is not None else np.isinf(labels)
    if unusable.any():
        raise InputError(
            f"y is {'infinite' if missing is None else 'missing (NaN)'} in {unusable.sum()} of "
            f"{len(labels)} rows, first at position {unusable.argmax()}. Leave those rows out."
        )
    codes = (
        None
        if groups is None
        else Target.of(
            np.zeros(len(groups)), within=groups, names={"within": "groups"}
        ).groups.codes
    )
    rows = X.shape[0] if hasattr(X, "shape") else len(np.asarray(X, dtype=object))
    for name, values in (("y", labels), ("groups", codes)):
        if values is not None and len(values) != rows:
            raise InputError(f"X has {rows} rows, but {name} has {len(values)}. Give one a row.")
    if not rows:
        raise InputError("X has no rows. A fit needs at least one.")
    warn_of_different_indexes({"X": X, "y": y, "sample_weight": sample_weight, "groups": groups})
    return labels, check_weights(sample_weight, rows), codes


def averaging_one(weights: Floats) -> Floats:
    """Other libraries' penalties and leaf sizes are set for weights that average 1."""
    scaled = rescaled(weights)
    scaled /= scaled.mean()
    return scaled


def draw_seed(random_state: Seed) -> int:
    return int(check_random_state(random_state).randint(2**31 - 1))
