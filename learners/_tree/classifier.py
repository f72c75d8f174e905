"""A scikit-learn classifier as a splitter: it learns the sign of the gain, weighted by its size."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import clone

from learners._design import Design
from learners._fitting import fit_model, seeded, takes
from learners._tree.conditions import LOWER, Conditions
from learners._tree.frontier import Frontier, Splits
from learners._tree.gains import GAIN
from learners._tree.sorting import ROW
from rankeval._utils import Array, Floats

# The rows on which a split's features are shuffled to share out its gain.
_CREDIT_ROWS = 200


@dataclass(frozen=True)
class ClassifierSplit:
    design: Design
    model: Any
    credit: Floats = field(default_factory=lambda: np.zeros(0))

    def lifts(self, X: Array) -> Array:
        lifted: Array = np.asarray(self.model.predict(self.design.transform(X))).ravel() == 1
        return lifted


def split_by_classifier(frontier: Frontier, classifier: Any, design: Design) -> Splits:
    models = {}
    for cell, (start, stop) in enumerate(zip(*frontier.cells, strict=True)):
        rows = np.sort(frontier.orders[-1, start:stop] & ROW)
        rows = rows[np.abs(frontier.stats[rows, GAIN]) > frontier.tolerance[cell] / len(rows)]
        X, gains = frontier.X[rows], frontier.stats[rows, GAIN]
        try:
            split = ClassifierSplit(design, _fit(classifier, design, X, gains, frontier.random))
            credit = _credit(split, X, frontier.random)
        except (ValueError, np.linalg.LinAlgError):
            # Having fitted the whole table, a classifier fails on a cell only for want of rows.
            if stop - start == frontier.orders.shape[1]:
                raise
            continue
        models[cell] = ClassifierSplit(design, split.model, credit)
    return Splits(np.full(len(frontier.tolerance), LOWER), Conditions.none(), models)


def _fit(classifier: Any, design: Design, X: Array, gains: Floats, random: Any) -> Any:
    model = seeded(clone(classifier), int(random.integers(2**31)))
    signs, sizes = (gains > 0).astype(np.int64), np.abs(gains) / np.abs(gains).mean()
    if takes(model, "sample_weight"):
        return fit_model(model, design.transform(X), signs, sample_weight=sizes)
    drawn = random.choice(len(X), len(X), p=sizes / sizes.sum())
    return model.fit(design.transform(X[drawn]), signs[drawn])


def _credit(split: ClassifierSplit, X: Array, random: Any) -> Floats:
    """For each feature, the share of answers that change when it is shuffled."""
    sample = X[random.permutation(len(X))[:_CREDIT_ROWS]]
    answers = split.lifts(sample)
    credit = np.zeros(X.shape[1])
    for feature in range(X.shape[1]):
        shuffled = sample.copy()
        shuffled[:, feature] = np.roll(sample[:, feature], 1)
        credit[feature] = np.mean(split.lifts(shuffled) != answers)
    return credit
