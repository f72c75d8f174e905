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
from rankeval.metrics._means import warn_if_few_decide
from rankeval.metrics._metric import Measurement, Metric, warn_undefined
from rankeval.metrics._sample import Sample, ranked
from rankeval.metrics._statistics import ONE_LABEL
from rankeval.metrics._target import Target
from rankeval.metrics._top import orders
from rankeval.metrics._top.discounts import BOTH_ENDS, LOGARITHMIC, TOP, Discount
from rankeval.metrics._top.orders import Order

Ordering = Callable[[Sample], Order]

# Sums round; this close to a bound, a value is the bound.
_ROUNDING = 1e-13
# With fewer rows in the top, tests/benchmarks/top_coverage.py finds intervals too narrow.
FEWEST_ROWS = 20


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

    def influence(self, sample: Sample, ordering: Ordering, gains: Floats) -> Floats:
        """w ∂S/∂w of each row of one list."""
        order, weights = ordering(sample), sample.row_weights()
        discounts = order.discounts(self.discount)
        slopes = gains * discounts - order.displaced(self.discount, gains, weights)
        if self.gain == "share":  # A row also pushes others out of the labels' own top.
            slopes -= orders.best(sample).displaced(self.discount, discounts, weights)
        if self.gain == "lowest" and len(gains) > 1:  # The lowest label lifts every other gain.
            slopes[0] += gains[1] * discounts.sum()
        # Scaling all weights changes no value, so the influences add up to 0.
        return weights * (slopes - np.average(slopes, weights=weights))


class TopMeasurement(Measurement):
    """`formula` is called with the metric's name, the target and the metric's options."""

    method, ignores_scale, has_heavy_tails = "jackknife", True, True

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
        formula, sample = self.formula, self.sample
        gains = formula.gains(sample)
        own, ceiling, floor = (
            formula.influence(sample, ordering, gains) if ordering else 0.0
            for ordering in (orders.by_score, formula.ceiling, formula.floor)
        )
        divisor = formula.sums(sample, orders.by_score)[1]
        if formula.discount.shape == LOGARITHMIC:
            # The first rows weigh so much that the divisor without each must be used.
            divisor = np.maximum(divisor - ceiling, divisor / 2)
        return sample.order, (own - value * ceiling - (1 - value) * floor) / divisor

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

    def warn_of_few_rows(self) -> None:
        rows = len(self.target)
        if (depth := self.formula.discount.depth(rows)) < min(FEWEST_ROWS, rows):
            Note(
                "few-rows-in-top",
                "{metric} rests on the top {depth:.3g} of the {rows:,} rows. With fewer than "
                "{fewest}, its interval can be too narrow. Take a larger top, or more rows.",
                metric=self.metric.name,
                depth=depth,
                rows=rows,
                fewest=FEWEST_ROWS,
            ).warn()
        else:
            warn_if_few_decide(self.metric.name, self.formula.gains(self.sample))
