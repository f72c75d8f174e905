"""How the metrics that count pairs are measured: sorted once, with analytic standard errors."""

import numpy as np

from rankeval._utils import Array, Floats
from rankeval.exceptions import Note
from rankeval.metrics._influence import influence
from rankeval.metrics._inputs import Grouping
from rankeval.metrics._metric import Measurement, Metric
from rankeval.metrics._sample import ranked
from rankeval.metrics._statistics import Statistic
from rankeval.metrics._target import Target


class PairMeasurement(Measurement):
    method, ignores_scale = "jackknife", True

    def __init__(self, metric: Metric, target: Target, scores: Array, statistic: Statistic) -> None:
        super().__init__(metric, target, scores)
        self.statistic, self.sample = statistic, ranked(target, scores)

    def value(self) -> float:
        return self.statistic.noted_value(self.metric.name, self.sample)

    def resampled(self, counts: Array) -> float:
        return self.statistic.value(self.sample.reweighted(counts))

    def influence(self, value: float) -> tuple[Array, Floats]:
        return self.sample.order, influence(self.statistic, self.sample, value)

    def by_group(self, groups: Grouping, wanted: Array) -> tuple[Floats, dict[int, str]]:
        places = (np.cumsum(groups.sizes() > 0) - 1)[wanted]
        values = self.statistic.values(self.sample)[places]
        undefined = np.flatnonzero(np.isnan(values)).tolist()
        return values, {k: self.statistic.why_undefined(self.sample, places[k]) for k in undefined}

    def warn_of_labels(self) -> None:
        self.statistic.warn_of_ties(self.metric.name, self.sample)

    def warn_of_few_rows(self) -> None:
        rows, bounds = len(self.target), self.sample.bounds
        others = rows - int(np.diff(bounds).max()) if len(bounds) <= 11 else rows
        if 0 < others < 10 and rows >= 30:
            Note(
                "few-labels-differ",
                "All but {others} of the {rows:,} rows have the same label. That is too few to "
                "show their own noise: the interval is too narrow, and p-values are too low.",
                others=others,
                rows=rows,
            ).warn()
