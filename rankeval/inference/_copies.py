"""Many variations of a sample, measured in one call of the metric's per-group kernel."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rankeval._utils import Array, Floats
from rankeval.exceptions import collecting
from rankeval.metrics import Grouping, Measurement, measure


class Copies:
    """Selections of a target's rows, laid end to end as the groups of a new target."""

    def __init__(self, measured: Measurement, selections: Sequence[Array]) -> None:
        self.metric, self.rows = measured.metric, np.concatenate(selections)
        self.numbers = np.arange(len(selections))
        self.groups = Grouping.of(np.repeat(self.numbers, list(map(len, selections))), "copies")
        self.target = replace(measured.target.take(self.rows), groups=self.groups, clusters=None)

    def values(self, scores: Array) -> Floats:
        """The value of each selection, given a score for each of `rows`."""
        with collecting():
            return measure(self.metric, self.target, scores).by_group(self.groups, self.numbers)[0]
