"""A ranker's score on the label's scale."""

from typing import Any, Self

import numpy as np
from scipy.optimize import isotonic_regression
from sklearn.base import clone
from sklearn.model_selection import KFold, check_cv
from sklearn.utils import indexable
from sklearn.utils.validation import check_is_fitted

from learners._base import check_targets, draw_seed
from learners._fitting import fit_model
from learners._rank_target import mid_ranks
from learners._wrapper import Wrapper
from rankeval._utils import Array, Floats, check_count
from rankeval.exceptions import InputError
from rankeval.metrics import as_numbers, model_scores

# A slope too small to change the error, which keeps the ranker's order where the map is flat.
_TILT = 1e-6


class Calibrated(Wrapper):
    """Map a ranker's score, increasingly, to the mean label, so that MSE means something.

    The map is isotonic regression on scores for held-out rows, drawn through the centres of its
    steps. Each fold's scores are first turned into ranks among that fold's training scores,
    since two trees' raw scores are not on one scale. `cv` is a number of shuffled folds or a
    scikit-learn splitter. The ranker fitted on all rows is `ranker_`.
    """

    _inner = "ranker"

    def __init__(self, ranker: Any, cv: Any = 5, random_state: Any = 0) -> None:
        self.ranker = ranker
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        _, weights, _ = check_targets(self, X, y, sample_weight)
        labels = as_numbers(y, "y").values
        ranker = fit_model(clone(self.ranker), X, labels, sample_weight=weights)
        used = np.arange(len(labels)) if weights is None else np.flatnonzero(weights)
        mass = np.ones(len(labels)) if weights is None else weights
        own_scale = _rank_scale(_scores(ranker, _take(X, used)), mass[used])
        places, ranks = [], []
        for seen, held in self._folds(X, labels, used):
            part = _take(X, seen)
            own = None if weights is None else weights[seen]
            model = fit_model(clone(self.ranker), part, labels[seen], sample_weight=own)
            scale = _rank_scale(_scores(model, part), mass[seen])
            places.append(held)
            ranks.append(_through(_scores(model, _take(X, held)), *scale))
        rows = np.concatenate(places)
        self._map = _increasing_map(np.concatenate(ranks), labels[rows], mass[rows])
        self._tilt = _TILT * float(labels[used].std())
        self.ranker_, self._scale = ranker, own_scale
        self._adopt_columns(ranker)
        return self

    def _folds(self, X: Any, labels: Floats, used: Array) -> list[tuple[Array, Array]]:
        if len(used) < 2:
            raise InputError("Calibrated needs rows to hold out, but has 1 sample.")
        if hasattr(self.cv, "split") or isinstance(self.cv, list | tuple):
            folds = check_cv(self.cv).split(X, labels)
            cut = [(np.intersect1d(seen, used), np.intersect1d(held, used)) for seen, held in folds]
            return [(seen, held) for seen, held in cut if len(held)]
        check_count("cv", self.cv, 2)
        splitter = KFold(
            min(self.cv, len(used)), shuffle=True, random_state=draw_seed(self.random_state)
        )
        return [(used[seen], used[held]) for seen, held in splitter.split(used)]

    def predict(self, X: Any) -> Floats:
        """The estimated mean label of each row."""
        check_is_fitted(self)
        ranks = _through(_scores(self.ranker_, X), *self._scale)
        return np.interp(ranks, *self._map) + self._tilt * (ranks - 0.5)


def _take(X: Any, rows: Array) -> Any:
    if hasattr(X, "iloc"):
        return X.iloc[rows]
    if isinstance(X, list | tuple):
        return [X[row] for row in rows]
    table = indexable(X)[0] if hasattr(X, "shape") else np.asarray(X)
    return table[rows] if hasattr(table, "dtype") or hasattr(table, "dtypes") else table.take(rows)


def _scores(model: Any, X: Any) -> Floats:
    return np.asarray(model_scores(model, X), dtype=np.float64).ravel()


def _rank_scale(scores: Floats, weights: Floats) -> tuple[Floats, Floats]:
    distinct, first = np.unique(scores, return_index=True)
    return distinct, mid_ranks(scores, weights)[first]


def _through(scores: Floats, knots: Floats, ranks: Floats) -> Floats:
    """Scores as ranks. Beyond the knots they still rise, by a bounded amount."""
    beyond = (scores - np.clip(scores, knots[0], knots[-1])) / ((knots[-1] - knots[0]) or 1.0)
    through: Floats = np.interp(scores, knots, ranks) + np.arctan(beyond)
    return through


def _increasing_map(ranks: Floats, labels: Floats, weights: Floats) -> tuple[Floats, Floats]:
    distinct, which = np.unique(ranks, return_inverse=True)
    mass = np.bincount(which, weights)
    fit = isotonic_regression(np.bincount(which, weights * labels) / mass, weights=mass)
    firsts = fit.blocks[:-1]
    return np.add.reduceat(mass * distinct, firsts) / fit.weights, fit.x[firsts]
