"""Scores or learners in order of merit, and the sentence that says who leads."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rankeval import harness, metrics
from rankeval._utils import Array
from rankeval.report import _formatting as fmt
from rankeval.report._formatting import Record, named

# The colour of those that are too many to name.
CROWD = -1
MOST_COLOURS = 7


def colours(merits: Sequence[float], most: int = MOST_COLOURS) -> list[int]:
    """A colour number for each, in the given order. Past `most`, only the best few have one."""
    if len(merits) <= most:
        return list(range(len(merits)))
    places = np.argsort(np.argsort(-np.asarray(merits), kind="stable")).tolist()
    return [place if place < MOST_COLOURS - 1 else CROWD for place in places]


class Coloured(dict[str, Array]):
    """Scores by name, for a plot that must give them the colour numbers in `pens`."""

    def __init__(self, scores: Mapping[str, Array], pens: Sequence[int]) -> None:
        super().__init__(scores)
        self.pens = list(pens)


@dataclass(frozen=True)
class Standing:
    """The estimates of one metric, best first.

    Beside the estimates' columns, `table` has `name`, `best`, `with_best` (not told from it),
    `complete` (no fold is lacking), the `caption` and `colour` number that plots use, and for
    learners the `seconds` to fit.
    """

    table: pd.DataFrame
    metric: "metrics.Metric | harness.MetricInfo"
    confidence: float

    @property
    def chance(self) -> float | None:
        """What a useless score gets, which for some metrics depends on the labels."""
        known = self.table["chance"].dropna()
        return float(known.iloc[0]) if len(known) else None

    def pens(self, names: Iterable[str]) -> list[int]:
        """The colour numbers of these scores or learners."""
        return list(self.table.set_index("name")["colour"][list(names)])

    def measured(self, row: Record) -> str:
        """Such as "iauc 0.8100 (95% interval 0.7800 to 0.8400)"."""
        interval = fmt.interval(row.low, row.high)
        if not math.isnan(row.low):
            interval = f"{fmt.interval_heading(self.confidence)} {interval}"
        return f"{row.metric} {fmt.value_of(row)} ({interval})"

    def lead(self, value: str, first: Record, second: Record, *rest: Record) -> list[str]:
        """Who leads, by how much, and whether the data can tell.

        The followers have a `margin` in the leader's favour, and its `p_leader`.
        """
        a, b, p, alpha = named(first.name), named(second.name), second.p_leader, 1 - self.confidence
        verdict = "but the data allow no test of whether that lead is real"
        if not math.isnan(p):
            can = "and the data can" if p < alpha else "but the data cannot"
            corrected = ", corrected for all pairs" if rest else ""
            verdict = f"{can} tell them apart ({fmt.p_is(p)}{corrected})"
        elif not getattr(second, "tied", True):
            verdict = "and that lead has no sampling error, so it counts as real without a p-value"
        if second.margin == 0:
            opening = f"{a} and {b} tie for the lead, with {value}."
        elif second.margin > 0 or "n_groups" not in self.table:
            margin = fmt.number(second.margin)
            opening = f"{a} leads with {value}, ahead of {b} by {margin}, {verdict}."
        else:
            opening = (
                f"{a} has the best {value}, but is not ahead of {b} on the groups in which both "
                "have a value."
            )
        close = [row.name for row in rest if row.p_leader >= alpha]
        if not close:
            return [opening]
        return [opening, f"Further down the table, {fmt.joined(close)} cannot be told from {a}."]
