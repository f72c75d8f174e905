"""Each row's gain: lifting a part of a cell raises the criterion by its sum over 2 ΣW."""

import numpy as np
from numpy import uint64

from learners._tree.sorting import AHEAD, NEW, ROW, Stretches
from rankeval._utils import Array, Floats, Indices, kernel, prefetch
from rankeval.metrics import sum_by

GAIN, WEIGHT, COUNT, SQUARES = range(4)
U, V, A = range(3)  # the columns of `Objective.factors`
_Four = tuple[float, float, float, float]


def write_gains(
    by_label: Indices, cells: Stretches, factors: Floats, stats: Floats, groups: Array | None = None
) -> tuple[Floats, Array]:
    """Fill the GAIN column of `stats`. Gives each cell's pair weight, and whether it counts.

    It does not count where the criterion gives the cell's pairs no weight, as IAUC does for two
    neighbouring levels. The gains are then those of concordance, so that the cell still splits.
    """
    runs, owners = cells, np.arange(len(cells.starts))
    if groups is not None:
        runs, owners = cells.cut(groups[by_label & ROW])
    lowest, highest = factors[by_label[runs.starts] & ROW], factors[by_label[runs.stops - 1] & ROW]
    # Limits have v = 0, and no other weights to fall back on.
    weighed = (highest[:, U] > lowest[:, V]) | (not factors[:, V].any())
    pairs, counts = np.empty(len(owners)), sum_by(owners, weighed) > 0
    _gains(by_label, *runs, factors, stats, pairs, counts[owners])
    return sum_by(owners, pairs), counts


@kernel
def _gains(
    by_label: Indices,
    starts: Array,
    stops: Array,
    factors: Floats,
    stats: Floats,
    pairs: Floats,
    counts: Array,
) -> None:
    for run in range(len(starts)):
        entries = by_label[starts[run] : stops[run]]
        size, own = len(entries), counts[run]
        # Measuring u and v from inside the cell keeps their differences precise.
        origin = factors[entries[size // 2] & ROW, V]
        total = weight = moment = level_weight = level_moment = 0.0
        for at in range(size):
            if entries[at] & NEW:
                weight, moment = level_weight, level_moment
            row = uint64(entries[at] & ROW)
            u, v = (factors[row, U] - origin, factors[row, V] - origin) if own else (1.0, 0.0)
            stats[row, GAIN] = stats[row, WEIGHT] * (u * weight - moment)
            total += stats[row, GAIN]
            level_weight += stats[row, WEIGHT] * factors[row, A]
            level_moment += stats[row, WEIGHT] * v
        pairs[run] = total
        weight = moment = level_weight = level_moment = 0.0
        for at in range(size - 1, -1, -1):
            row = uint64(entries[at] & ROW)
            u, v = (factors[row, U] - origin, factors[row, V] - origin) if own else (1.0, 0.0)
            stats[row, GAIN] -= stats[row, WEIGHT] * (moment * factors[row, A] - v * weight)
            level_weight += stats[row, WEIGHT]
            level_moment += stats[row, WEIGHT] * u
            if entries[at] & NEW:
                weight, moment = level_weight, level_moment


def sums(entries: Indices, stretches: Stretches, stats: Floats, first: Array) -> Floats:
    """Four rows: GAIN, WEIGHT, COUNT, and SQUARES of gain² / weight.

    Each stretch has two columns, for its rows in the mask `first` and for the rest.
    """
    out = np.zeros((2 * len(stretches.starts), 4))
    _sums(entries, *stretches, stats, first, out)
    return np.ascontiguousarray(out.T)


def totals(entries: Indices, stretches: Stretches, stats: Floats) -> Floats:
    """`sums` with one column for each whole stretch."""
    return sums(entries, stretches, stats, np.ones(len(stats), np.bool_))[:, ::2].copy()


@kernel
def _sums(
    entries: Indices, starts: Array, stops: Array, stats: Floats, first: Array, out: Floats
) -> None:
    last = uint64(len(entries) - 1)
    for stretch in range(len(starts)):
        ins = outs = (0.0, 0.0, 0.0, 0.0)
        for at in range(uint64(starts[stretch]), uint64(stops[stretch])):
            prefetch(stats, 2 * uint64(entries[min(at + uint64(AHEAD), last)] & ROW))
            row = uint64(entries[at] & ROW)
            gain, weight, share = stats[row, GAIN], stats[row, WEIGHT], 1.0 * first[row]
            own = (gain, weight, 1.0, gain * (gain / weight))
            ins, outs = _added(ins, own, share), _added(outs, own, 1 - share)
        for part in range(4):
            out[2 * stretch, part], out[2 * stretch + 1, part] = ins[part], outs[part]


@kernel
def _added(to: _Four, own: _Four, share: float) -> _Four:
    return to[0] + share * own[0], to[1] + share * own[1], to[2] + share, to[3] + share * own[3]
