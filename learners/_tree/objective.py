"""The weight of each pair of rows, as factors of its two rows.

A pair of one group, with labels y_i < y_j, weighs w_i w_j (u_j a_i − v_i). The criterion gives u
and v. An upper limit has u = 0, since it is above no row, and a lower limit has a = 0.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from learners._tree.gains import A, U, V, write_gains
from learners._tree.sorting import NEW, ROW, Stretches
from rankeval._utils import Array, Floats, Indices
from rankeval.exceptions import collecting
from rankeval.inference import mean_value
from rankeval.metrics import CRITERIA, Target, get_metric, sum_by


@dataclass(frozen=True)
class Objective:
    """A criterion on some labels. With groups, it is the mean over them, by their weights."""

    criterion: str
    target: Target

    @cached_property
    def groups(self) -> Array | None:
        return self.target.groups and self.target.groups.codes

    def factors(self, by_label: Indices, weights: Floats) -> Floats:
        """u, v and a for each row, from all the listed rows."""
        rows, starts = by_label & ROW, by_label >= NEW
        level = np.cumsum(starts) - 1
        mass, factors = sum_by(level, weights[rows]), np.ones((len(weights), 3))
        if self.target.censoring is not None:
            limits = self.target.censoring
            factors[:, U], factors[:, V], factors[:, A] = limits >= 0, 0, limits <= 0
        else:
            for column, values in zip((U, V), self._uv(mass, rows[starts]), strict=True):
                factors[rows, column] = values[level]
        if self.groups is not None:
            runs, _ = Stretches.whole(len(rows)).cut(self.groups[rows])
            stats = np.stack([weights, weights], axis=1)
            pairs, counts = write_gains(by_label, runs, factors, stats)
            scales = np.add.reduceat(weights[rows], runs.starts) / np.where(
                counts & (pairs > 0), pairs, np.inf
            )
            factors[rows, :A] *= np.repeat(scales, runs.stops - runs.starts)[:, None]
        return factors

    def _uv(self, mass: Floats, leaders: Indices) -> tuple[Floats, Floats]:
        """For each level. With groups, this is `Criterion.uv` for all of them at once."""
        own = CRITERIA[self.criterion]
        if self.groups is None:
            return own.for_levels(len(mass)).uv(mass)
        runs, _ = Stretches.whole(len(mass)).cut(self.groups[leaders])
        sizes = runs.stops - runs.starts
        mass = mass / np.repeat(np.add.reduceat(mass, runs.starts), sizes)
        above = np.repeat(np.arange(len(sizes)) + 1, sizes) - np.cumsum(mass)
        odds = mass / np.maximum(above * (1 - above - mass), 1e-12)
        odds[runs.starts] = odds[runs.stops - 1] = 0
        between = own.between_flat + own.between_mass * mass + own.between_odds * odds
        edges = np.append(0, np.cumsum(between))
        end = np.where(np.repeat(sizes, sizes) > 2, own.end_flat + own.end_mass * mass, 0.5)
        return edges[:-1] + end, edges[1:] - end

    def measure(self, target: Target, scores: Floats) -> float:
        """The criterion of some rows' scores, as a study reports it; NaN where it is undefined."""
        with collecting():
            return mean_value(get_metric(self.criterion), target, scores)
