"""One formula for every metric of the top of the list.

With a gain g from each row's label, and b its discount in some order, let S = Σ w g b. A metric is

    (S in the score's order − S in a floor's) / (S in a ceiling's order − S in the floor's),

where no floor means 0, and no ceiling means no division.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rankeval._utils import Array, Floats
from rankeval.exceptions import Note
from rankeval.metrics._inputs import Grouping
from rankeval.metrics._metric import Measurement, Metric, warn_undefined
from rankeval.metrics._sample import Sample, ranked
from rankeval.metrics._statistics import ONE_LABEL
from rankeval.metrics._target import Target
from rankeval.metrics._top import orders
from rankeval.metrics._top.discounts import BOTH_ENDS, TOP, Discount
from rankeval.metrics._top.orders import Order

Ordering = Callable[[Sample], Order]

# Sums round; this close to a bound, a value is the bound.
_ROUNDING = 1e-13


@dataclass(frozen=True)
class Formula:
    """A metric with its options, for labels that have been checked and turned into gains.

    A row's gain is its label "as is", its label's excess over its list's "lowest", its label's
    distance from its list's "middle", or its "share" in the labels' own top.
    """

    target: Target
    gain: Literal["as is", "lowest", "middle", "share"]
    discount: Discount
    ceiling: Ordering | None = orders.best
    floor: Ordering | None = None
    why_undefined: str = ONE_LABEL

    def gains(self, sample: Sample) -> Floats:
        if self.gain == "share":
            # Labels that are all equal have no top.
            varied = orders.per_row(sample, np.diff(sample.groups[0]) > 1)
            return orders.best(sample).discounts(self.discount) * varied
        gains: Floats = self.target.labels[sample.order].astype(np.float64, copy=False)
        if self.gain != "as is":
            starts = orders.starts(sample)
            origins = starts[:-1] if self.gain == "lowest" else (starts[:-1] + starts[1:]) // 2
            gains -= orders.per_row(sample, gains[origins])
        return gains

    def sums(self, sample: Sample, ordering: Ordering) -> tuple[Floats, Floats]:
        """The numerator and the divisor in each list."""
        gains, starts = self.gains(sample), orders.starts(sample)[:-1]
        if sample.weights is not None:
            gains *= sample.weights

        def total(own: Ordering) -> Floats:
            terms = own(sample).discounts(self.discount)
            return np.add.reduceat(np.multiply(terms, gains, out=terms), starts)

        floor = total(self.floor) if self.floor else 0
        divisor = total(self.ceiling) - floor if self.ceiling else np.ones(len(starts))
        return total(ordering) - floor, divisor

    def slopes(self, sample: Sample, ordering: Ordering, gains: Floats) -> Floats:
        """∂S/∂w of each row of one list, up to a constant."""
        order, weights = ordering(sample), sample.row_weights()
        discounts = order.discounts(self.discount)
        slopes = gains * discounts - order.displaced(self.discount, gains, weights)
        if self.gain == "share":  # A row also pushes others out of the labels' own top.
            slopes -= orders.best(sample).displaced(self.discount, discounts, weights)
        return slopes


class TopMeasurement(Measurement):
    """`formula` is called with the metric's name, the target and the metric's options."""

    method, ignores_scale = "jackknife", True

    def __init__(
        self,
        formula: Callable[..., Formula],
        metric: Metric,
        target: Target,
        scores: Array,
        **options: object,
    ) -> None:
        super().__init__(metric, target, scores)
        self.formula = formula(metric.name, target, **options)
        self.sample = ranked(self.formula.target, scores)

    def _values(self, sample: Sample, ordering: Ordering = orders.by_score) -> Floats:
        numerator, divisor = self.formula.sums(sample, ordering)
        values = np.divide(numerator, divisor, out=np.full(len(divisor), np.nan), where=divisor > 0)
        low, high = self.metric.bounds
        values[values < low + _ROUNDING] = low
        values[values > high - _ROUNDING] = high
        return values

    def value(self) -> float:
        value = float(self._values(self.sample)[0])
        if value != value:
            warn_undefined(self.metric.name, self.why_undefined())
        return value

    def why_undefined(self) -> str:
        return self.formula.why_undefined

    def chance(self) -> float | None:
        if self.metric.chance is not None:
            return self.metric.chance
        values = self._values(self.sample, orders.constant)
        return None if np.isnan(values).all() else float(np.nanmean(values))

    def resampled(self, counts: Array) -> float:
        return float(self._values(self.sample.reweighted(counts))[0])

    def influence(self, value: float) -> tuple[Array, Floats]:
        formula, sample, weights = self.formula, self.sample, self.sample.row_weights()
        gains = formula.gains(sample)
        slopes = formula.slopes(sample, orders.by_score, gains)
        for ordering, share in ((formula.ceiling, value), (formula.floor, 1 - value)):
            if ordering:
                slopes -= share * formula.slopes(sample, ordering, gains)
        # Scaling all weights changes nothing, which settles the constant.
        slopes -= np.average(slopes, weights=weights)
        return sample.order, weights * slopes / formula.sums(sample, orders.by_score)[1]

    def by_group(self, groups: Grouping, wanted: Array) -> tuple[Floats, dict[int, str]]:
        values = self._values(self.sample)[(np.cumsum(groups.sizes() > 0) - 1)[wanted]]
        undefined = np.flatnonzero(np.isnan(values)).tolist()
        return values, dict.fromkeys(undefined, self.why_undefined())

    def warn_of_labels(self) -> None:
        discount, rows = self.formula.discount, np.diff(orders.starts(self.sample))
        if discount.shape not in (TOP, BOTH_ENDS) or discount.k == np.inf:
            return
        if short := np.count_nonzero(rows < discount.k):
            Note(
                "top-is-whole-list",
                "k={k:.0f} is more than the number of rows{where}, so the top is the whole list, "
                "and {metric} is the same for every score{there}. Lower k, or give top as a share.",
                k=discount.k,
                where=f" in {short:,} of the {len(rows):,} groups" if len(rows) > 1 else "",
                there=" there" if len(rows) > 1 else "",
                metric=self.metric.name,
            ).warn()
