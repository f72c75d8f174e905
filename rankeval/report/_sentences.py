"""The parts of a finding that scores and learners share."""

import math
from collections.abc import Sequence
from typing import Any

from rankeval.report import _cells as cells


def named(name: object) -> str:
    return f"“{name}”"


def joined(names: Sequence[object], most: int = 5) -> str:
    """
    >>> joined(["a", "b", "c"]), joined(["a", "b", "c"], most=1)
    ('“a”, “b” and “c”', '“a” and 2 more')
    """
    parts = [named(name) for name in names[:most]]
    if len(names) > most:
        parts.append(f"{len(names) - most} more")
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def p_is(value: float) -> str:
    text = cells.p_value(value)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"


def measured(row: Any, confidence: float) -> str:
    """Such as "iauc 0.8100 (95% interval 0.7800 to 0.8400)"."""
    interval = cells.interval(row.low, row.high)
    if not math.isnan(row.low):
        interval = f"{cells.percent(confidence)} interval {interval}"
    return f"{row.metric} {cells.value_of(row)} ({interval})"


def lead(first: str, value: str, second: str, margin: float, p: float, alpha: float) -> str:
    """Who leads, by how much, and whether the data can tell. `margin` is in the leader's favour."""
    if margin == 0:
        return f"{named(first)} and {named(second)} tie for the lead, with {value}."
    opening = (
        f"{named(first)} leads with {value}, ahead of {named(second)} by {cells.number(margin)}"
    )
    if math.isnan(p):
        return f"{opening}, but the data allow no test of whether that lead is real."
    if p < alpha:
        return f"{opening}, and the data can tell them apart ({p_is(p)})."
    return f"{opening}, but the data cannot tell them apart ({p_is(p)})."


def not_told_apart(first: str, others: Sequence[str]) -> list[str]:
    if not others:
        return []
    return [f"Further down the table, {joined(others)} cannot be told from {named(first)}."]
