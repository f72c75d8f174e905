"""One score's value inside each group, and an interval for each of those values."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rankeval._utils import Array, Floats, Mask, counted
from rankeval.exceptions import InputError, Note, collecting
from rankeval.inference._design import Design
from rankeval.inference._intervals import ZERO, curved_tests
from rankeval.inference._jackknife import Jackknife
from rankeval.inference._pooled import FEW, few_for
from rankeval.inference._sampling import group_weights
from rankeval.metrics import Grouping, Measurement, Metric, Target, measure, sum_by, warn_undefined


class PerGroup(NamedTuple):
    """The values, and a reason for each group in which the score has none of its own."""

    values: Floats
    reasons: dict[int, str]


def groups_of(target: Target) -> Grouping:
    assert target.groups is not None
    return target.groups


def rows_by_group(target: Target) -> Array:
    return target.cached("group sizes", groups_of(target).sizes)


def per_group(measured: Measurement, min_size: int = 2) -> PerGroup:
    grouping, rows = groups_of(measured.target), rows_by_group(measured.target)
    wanted, values = np.flatnonzero(rows >= min_size), np.full(len(rows), np.nan)
    values[wanted], undefined = measured.by_group(grouping, wanted)
    reasons = dict.fromkeys(np.flatnonzero(rows < min_size).tolist(), f"fewer than {min_size} rows")
    reasons |= {int(wanted[place]): reason for place, reason in undefined.items()}
    values[list(reasons)] = np.nan
    return PerGroup(values, reasons)


def chance_by_group(measured: Measurement) -> Floats | None:
    """What a useless score gets in each group, if that is known."""
    if measured.metric.chance is not None:
        return np.full(len(groups_of(measured.target).ids), measured.metric.chance, np.float64)
    with collecting():
        if not measured.metric.is_about_top and measured.chance() is None:
            return None
        return per_group(measured.with_scores(np.zeros(len(measured.target))), 1).values


def unanswered(measured: Measurement, values: Floats, min_size: int = 2) -> Mask:
    """The groups in which this score has no value, though a score with no ties has one.

    Leaving those out would reward a score for answering only on its good days.
    """
    lacking = np.isnan(values) & (rows_by_group(measured.target) >= min_size)
    if lacking.any():
        untied = measured.with_scores(np.linspace(0.01, 0.99, len(measured.target)))
        with collecting():
            lacking &= ~np.isnan(per_group(untied, min_size).values)
    return np.asarray(lacking)


def mean_value(metric: Metric, target: Target, scores: Array) -> float:
    """A metric on some held-out rows or, if they have groups, its plain mean over those."""
    measured = _held_out(metric, target, scores)
    if target.groups is None:
        return measured.value()
    values, lacking = _answered(measured)
    used = values[lacking | ~np.isnan(values)]
    if not len(used):
        warn_undefined(f"The mean {metric.name}", "every group was skipped")
    return float(used.mean()) if len(used) else math.nan


def values_by_group(metric: Metric, target: Target, scores: Array) -> Floats:
    """The values that `mean_value` averages, with NaN for a group that it skips."""
    return _answered(_held_out(metric, target, scores))[0]


def _held_out(metric: Metric, target: Target, scores: Array) -> Measurement:
    if (weightless := target.weightless()) is not None:
        if weightless.all():
            raise InputError("Every one of these rows has weight zero.")
        target, scores = target.take(~weightless), scores[~weightless]
    measured = measure(metric, target, scores)
    measured.warn_of_labels()
    return measured


def _answered(measured: Measurement) -> tuple[Floats, Mask]:
    values = per_group(measured).values
    if (lacking := unanswered(measured, values)).any():
        chance = chance_by_group(measured)
        values[lacking] = math.nan if chance is None else chance[lacking]
        Note(
            "groups-without-value",
            "In a fold, {count} groups of {@within} had no value for these scores, {outcome}.",
            count=int(lacking.sum()),
            outcome="so their mean has none" if chance is None else "and count as chance",
        ).warn()
    return values, lacking


def with_chance(
    measured: Measurement, own: PerGroup, chance: Floats | None, least: int
) -> PerGroup:
    """The values for a comparison, in which an unanswered group counts as chance."""
    lacking = np.flatnonzero(unanswered(measured, own.values, least))
    if not len(lacking):
        return own
    outcome = "It counts as chance there, so that no score gains by giving no answer."
    if chance is None:
        outcome = (
            "The metric has no chance level to put there, so those are left out, which can "
            "flatter the score."
        )
    else:
        own.values[lacking] = chance[lacking]
    Note(
        "groups-without-value",
        "{metric} has no value in {count:,} of {groups} ({reason}). {outcome}",
        metric=measured.metric.name,
        count=len(lacking),
        groups=counted(len(own.values), "group"),
        reason=own.reasons[lacking[0]],
        outcome=outcome,
    ).warn()
    return own


def group_intervals(measured: Measurement, own: PerGroup, confidence: float) -> Floats:
    """Two rows: the ends of an interval for each group's value, from that group's rows alone."""
    target, grouping = measured.target, groups_of(measured.target)
    rows, order = rows_by_group(target), np.argsort(grouping.codes, kind="stable")
    starts, ends = np.cumsum(rows) - rows, np.full((2, len(rows)), np.nan)
    has_value = np.ones(len(rows), bool)
    has_value[list(own.reasons)] = False
    is_alone = has_value & (rows >= few_for(measured)) & (measured.method != "bootstrap")
    with collecting():
        in_order = replace(target.take(order), groups=None, clusters=None)
        for group in np.flatnonzero(is_alone):
            places = np.arange(starts[group], starts[group] + rows[group])
            alone = measure(measured.metric, in_order.take(places), measured.scores[order[places]])
            ends[:, group] = Jackknife({"": alone}, Design()).interval(0, confidence)
        if (rest := has_value & ~is_alone).any():
            ends[:, rest] = _by_blocks(measured, own.values, rest, confidence)
    return ends


def _by_blocks(measured: Measurement, values: Floats, wanted: Mask, confidence: float) -> Floats:
    """The jackknife in all the wanted groups at once, which leaves out a block of rows at a time.

    A small group has one row in each block. The rows of a larger one are dealt out at random.
    """
    target, grouping = measured.target, groups_of(measured.target)
    codes = grouping.codes
    rows = np.random.default_rng(0).permutation(np.flatnonzero(wanted[codes]))
    rows = rows[np.argsort(codes[rows], kind="stable")]
    blocks = (np.arange(len(rows)) - np.searchsorted(codes[rows], codes[rows])) % FEW
    sizes, counts = (
        rows_by_group(target)[codes[rows]],
        np.minimum(rows_by_group(target), FEW)[wanted],
    )
    squares = np.zeros(len(counts))
    for block in range(counts.max()):
        if len(kept := rows[(blocks != block) & (sizes > block)]):
            without = per_group(measure(measured.metric, target.take(kept), measured.scores[kept]))
            changes = (values - without.values)[wanted]
            squares += np.where(np.isnan(changes), 0, changes) ** 2
    weights = group_weights(target, np.arange(len(target)))
    effective = sum_by(codes, weights, len(wanted))[wanted] ** 2
    effective /= sum_by(codes, weights**2, len(wanted))[wanted]
    se = np.sqrt(squares * (1 - 1 / counts))
    se[se <= ZERO * np.abs(values[wanted])] = 0
    df = np.maximum(np.minimum(effective, counts) - 1, 1)
    found = curved_tests(values[wanted], se, df, math.nan, measured.metric.bounds, confidence)
    return np.array([found.low, found.high])
