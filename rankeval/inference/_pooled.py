"""Scores measured on all rows together: what the jackknife and the bootstrap share."""

import math
from abc import abstractmethod
from collections.abc import Mapping

import numpy as np

from rankeval._utils import Array, Floats
from rankeval.inference._design import Design
from rankeval.inference._intervals import Tests, effective_count
from rankeval.inference._permutation import MOST_ROWS, permutation_p
from rankeval.inference._sampling import (
    Finding,
    Sampling,
    clusters_of,
    gap_columns,
    group_weights,
    warn_if_dominated,
)
from rankeval.metrics import Measurement, Target, rescaled

# Below this effective number of observations, the normal approximation is too sure of itself.
FEW = 100


def unit_weights(target: Target) -> Floats | None:
    """Each cluster's weight, or else each row's, with a warning if a few outweigh the rest."""
    weights, clusters = None, clusters_of(target)[0]
    if clusters is not None:
        warn_if_dominated(weights := group_weights(target, clusters), "clusters")
    elif target.weights is not None:
        warn_if_dominated(weights := rescaled(target.weights), "rows", FEW / 2)
    return weights


def few_for(measured: Measurement) -> int:
    return 4 * FEW if measured.has_heavy_tails else FEW


class Pooled(Sampling):
    """The independent units are the clusters, or else the rows.

    Where chance depends on the labels it is as uncertain as they are. A constant score then stands
    last among the scores, and the test against chance is a paired one against it.
    """

    values: Floats

    def __init__(self, scores: Mapping[str, Measurement], design: Design) -> None:
        super().__init__(scores, design)
        first, target = self.measured[0], self.target
        self.clusters, self.n_clusters = clusters_of(target)
        with self.about():
            first.warn_of_few_rows()
            self.unit_weights = unit_weights(target)
        self.units = self.n_clusters or len(target)
        self.effective = float(self.units)
        if self.unit_weights is not None:
            self.effective = round(effective_count(self.unit_weights), 9)
        self.is_few = self.effective < few_for(first)
        self.chance = first.chance()
        self.chance_varies = self.metric.chance is None and self.chance is not None
        if self.chance_varies:
            self.measured.append(first.with_scores(np.zeros(len(target))))
            self.names.append("")

    @abstractmethod
    def _own(self, place: int, confidence: float) -> Tests:
        """One score's value, tested against the metric's fixed chance level."""

    @abstractmethod
    def _gaps(self, place: int, others: Array, confidence: float) -> Tests: ...

    @abstractmethod
    def _rests_on_few(self, place: int) -> bool:
        """Whether a score's test should be by permutation, though there are enough rows."""

    def interval(self, place: int, confidence: float) -> tuple[float, float]:
        return self._own(place, confidence).first()[2:4]

    def gaps(self, place: int, others: Array, confidence: float) -> dict[str, Array]:
        tests = self._gaps(place, others, confidence)
        # A handful of rows can show a tiny error by accident. Even if every one of them favours
        # the same score, that is as likely as so many coins falling alike.
        np.maximum(tests.p_value, 2.0 ** (1 - len(self.target)), out=tests.p_value)
        return gap_columns(self.values[place], self.values[others], tests, len(self.target))

    def _finding(self, place: int) -> Finding:
        confidence, rows = self.design.confidence, len(self.target)
        value, se, low, high, p_value = self._own(place, confidence).first()
        if self.chance_varies:
            p_value = self._gaps(place, np.array([-1]), confidence).p_value.item()
        test = "bootstrap" if self.method == "bootstrap" else "t"
        is_needed = se == 0 or (rows <= MOST_ROWS and (self.is_few or self._rests_on_few(place)))
        if self.chance is None:
            test = "none"
        elif is_needed and self.clusters is None:
            exact = permutation_p(self.measured[place], p_value, self.design.seed)
            if not math.isnan(exact):
                p_value, test = exact, "permutation"
        about = (confidence, self.method, test, self.n_clusters)
        return Finding(value, low, high, rows, se, self.chance, p_value, *about)
