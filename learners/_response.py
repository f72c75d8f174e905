"""What leaves and points are fitted to by least squares: label ranks, or a hazard."""

from typing import NamedTuple

import numpy as np

from learners._labels import cumulative_hazard, mid_ranks, row_weights
from rankeval._utils import Array, Floats
from rankeval.metrics import Target


class Response(NamedTuple):
    """The best constant for some rows is the sum of their `moment` over that of their `mass`."""

    moment: Floats
    mass: Floats

    @classmethod
    def of(cls, target: Target, scores: Floats | float = 0.0) -> "Response":
        """Mid-ranks, or for survival times a Newton step on the Poisson loss from `scores`.

        An expected rank would teach a model how long rows were followed. The step gives 1 less the
        ratio of observed to expected events, which is 0 for an average risk at any follow-up.
        """
        weights = row_weights(target)
        if not target.is_right_censored:
            return cls(weights * mid_ranks(target), weights)
        hazard, events = cumulative_hazard(target)
        expected = weights * hazard * np.exp(-np.asarray(scores))
        groups = np.zeros(len(target), np.int64) if target.groups is None else target.groups.codes
        observed = weights * events
        expected *= ratio(np.bincount(groups, observed), np.bincount(groups, expected))[groups]
        return cls(expected * (1 + scores) - observed, expected)

    def times(self, counts: Array | float) -> "Response":
        """With each row repeated so often, or left out by a mask."""
        return Response(self.moment * counts, self.mass * counts)


def ratio(top: Floats | float, bottom: Floats) -> Floats:
    """0 where there is no weight to divide by."""
    return np.divide(top, bottom, out=np.zeros(bottom.shape), where=bottom > 0)
