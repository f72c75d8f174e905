"""Kernels that weigh the discordant pairs, by sweeping the label levels past a counting tree.

A sweep starts at one end of the labels. The rows that it has passed are *behind* it, and stand in
a tree over the score levels, keyed so that a prefix sum is the weight that is discordant with the
row at hand. The tree has 16 branches a node, and a node holds running sums: a query reads one
number a tier, and an insertion is one vector addition a tier. Where scores are untied and rows
unweighted, the lowest tier is a set of bits, which stays in the processor's cache.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy import uint64

from rankeval.metrics._jit import Array, Floats, Indices, kernel

UP, DOWN = 0, 1
_NO_BITS = np.empty(0, np.uint64)


def new_tree(score_levels: int, *, weighted: bool, tied: bool) -> tuple[Array, Array]:
    """Room for a tree and for its bits. The kernels clear what they use."""
    if not (weighted or tied):
        words = (score_levels >> 6) + 1
        return np.empty(words + words // 15 + 160, np.uint32), np.empty(words, np.uint64)
    size = score_levels + score_levels // 15 + 160
    return np.empty(size, np.float64 if weighted else np.uint32), _NO_BITS


@intrinsic  # type: ignore[untyped-decorator]
def _popcount(_context: Any, word: Any) -> Any:
    return types.uint64(types.uint64), lambda _c, builder, _s, values: builder.ctpop(values[0])


@intrinsic  # type: ignore[untyped-decorator]
def _add_after(_context: Any, tree: Any, at: Any, amount: Any) -> Any:
    """Add `amount` to the entries after `at` in its aligned node of 16, in one vector step."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        lanes = ir.VectorType(values[2].type, 16)
        slots = ir.VectorType(ir.IntType(32), 16)

        def repeat(value: Any, kind: Any) -> Any:
            first = builder.insert_element(kind(ir.Undefined), value, ir.IntType(32)(0))
            return builder.shuffle_vector(first, kind(ir.Undefined), slots(None))

        slot = builder.and_(values[1], values[1].type(15))
        node = builder.gep(data, [builder.sub(values[1], slot)])
        node = builder.bitcast(node, lanes.as_pointer())
        own = repeat(builder.trunc(slot, ir.IntType(32)), slots)
        after = builder.icmp_signed(">", slots(list(range(16))), own)
        step = builder.select(after, repeat(values[2], lanes), lanes(None))
        add = builder.fadd if isinstance(tree.dtype, types.Float) else builder.add
        builder.store(add(builder.load(node, align=4), step), node, align=4)
        return context.get_dummy_value()

    return types.void(tree, types.uint64, tree.dtype), build


@kernel
def _clear(tree: Array, last: Any) -> None:
    """Empty a tree for the keys 0 to `last`."""
    for at in range(last + last // uint64(15) + uint64(16 if last < 16 else 144)):
        tree[at] = 0


@kernel
def _before(tree: Array, last: Any, key: Any) -> Any:
    """The amount inserted at keys below `key`."""
    total = tree[key]
    start = uint64(0)
    while last > uint64(15):
        start += (last | uint64(15)) + uint64(1)
        last >>= uint64(4)
        key >>= uint64(4)
        total += tree[start + key]
    return total


@kernel
def _insert(tree: Array, last: Any, key: Any, amount: Any) -> None:
    _add_after(tree, key, amount)
    start = uint64(0)
    while last > uint64(15):
        start += (last | uint64(15)) + uint64(1)
        last >>= uint64(4)
        key >>= uint64(4)
        _add_after(tree, start + key, amount)


@kernel
def sweep(
    bounds: Indices,
    ranks: Indices,
    weights: Floats | None,
    centres: Floats | None,
    groups: Array,
    criterion: tuple[float, float, float, float, float],
    side: int,
    tree: Array,
    bits: Array,
    sums: Floats,
    profile: Floats,
) -> None:
    """Write each group's discordant and total pair weight, for one half of its levels.

    The two sides sweep from the two ends to the middle. Each counts only the pairs with rows
    behind it; those with rows ahead follow from the scores' mid-ranks, `centres`, which is None
    where scores are untied and rows unweighted. `groups` holds each group's first label level
    and first score level. If `profile` has room, it gets the AUC at each level.
    """
    one, six = uint64(1), uint64(6)
    for group in range(groups.shape[1] - 1):
        first, stop = uint64(groups[0, group]), uint64(groups[0, group + 1])
        lowest = uint64(groups[1, group])
        top = uint64(groups[1, group + 1]) - lowest - one
        end_flat, end_mass, between_flat, between_mass, between_odds = criterion
        if stop - first <= 2:
            end_flat, end_mass, between_flat, between_mass, between_odds = 0.5, 0.0, 0.0, 0.0, 0.0
        # Where between = 2 · end, the count of pairs behind cancels out.
        counts = between_flat != 2 * end_flat or between_mass != 2 * end_mass or between_odds != 0
        counts = counts or len(profile) > 0
        whole, middle = _halve(bounds, weights, first, stop)
        last = top >> six if centres is None else top
        if counts:
            _clear(tree, last)
            if centres is None:
                for at in range(last + one):
                    bits[at] = 0
        behind = crossing = discordant = total = 0.0
        for step in range(middle - first if side == UP else stop - middle):
            level = first + uint64(step) if side == UP else stop - one - uint64(step)
            begin, end = uint64(bounds[level]), uint64(bounds[level + one])
            mass = near = position = 0.0
            for at in range(begin, end):
                weight = 1.0 if weights is None else weights[at]
                rank = uint64(ranks[at]) - lowest
                key = top - rank if side == UP else rank
                centre = rank + 0.5 if centres is None else centres[ranks[at]]
                mass += weight
                position += weight * (centre if side == UP else whole - centre)
                if counts and centres is None:
                    low_bits = bits[key >> six] & ((one << (key & uint64(63))) - one)
                    near += _before(tree, last, key >> six) + _popcount(low_bits)
                elif counts:
                    near += 0.5 * weight * _before(tree, last, key)
            for at in range(begin, end if counts else begin):
                rank = uint64(ranks[at]) - lowest
                key = top - rank if side == UP else rank
                if centres is None:
                    bits[key >> six] |= one << (key & uint64(63))
                    _insert(tree, last, key >> six, 1)
                else:
                    # Twice the weight beyond the key and once at it: a tie counts half.
                    amount = 1 if weights is None else weights[at]
                    _insert(tree, last, key, 2 * amount)
                    tree[key] += amount
            ahead = whole - behind - mass
            # The level's discordant pairs with rows ahead, less those with rows behind.
            net = position - mass * (behind + 0.5 * mass)
            straddling = crossing - near
            at_end = end_flat + end_mass * mass
            between = between_flat + between_mass * mass
            if between_odds != 0 and step > 0:
                between += between_odds * mass / (behind * ahead)
            discordant += at_end * (2 * near + net) + between * straddling
            total += at_end * (mass * (behind + ahead)) + between * (behind * ahead)
            if len(profile) > 0 and step > 0:
                profile[level] = 1 - straddling / (behind * ahead)
            crossing += net
            behind += mass
        sums[side, 0, group], sums[side, 1, group] = discordant, total


@kernel
def _halve(bounds: Indices, weights: Floats | None, first: Any, stop: Any) -> tuple[float, Any]:
    """A group's weight, and its first level that has more weight below it than above.

    Each level is then reached from its lighter side, where rounding does least harm.
    """
    one = uint64(1)
    if weights is None:
        twice_middle = uint64(bounds[first]) + uint64(bounds[stop])
        low, high = first, stop
        while low < high:
            level = (low + high) >> one
            if uint64(bounds[level]) + uint64(bounds[level + one]) <= twice_middle:
                low = level + one
            else:
                high = level
        return float(bounds[stop]) - float(bounds[first]), low
    below = above = 0.0
    while first < stop:
        level = first if below <= above else stop - one
        mass = 0.0
        for at in range(bounds[level], bounds[level + one]):
            mass += weights[at]
        if below <= above:
            below, first = below + mass, first + one
        else:
            above, stop = above + mass, stop - one
    return below + above, first


@kernel
def discordance_behind(
    bounds: Indices, ranks: Indices, amounts: Floats, top: int, side: int, tree: Floats, out: Floats
) -> None:
    """For each row, the sum of `amounts` over the discordant rows behind it; ties count half."""
    last, levels = uint64(top), uint64(len(bounds) - 1)
    _clear(tree, last)
    for step in range(levels):
        level = uint64(step) if side == UP else levels - uint64(1) - uint64(step)
        begin, end = bounds[level], bounds[level + uint64(1)]
        for at in range(begin, end):
            out[at] = _before(tree, last, last - ranks[at] if side == UP else uint64(ranks[at]))
        for at in range(begin, end):
            key = last - ranks[at] if side == UP else uint64(ranks[at])
            _insert(tree, last, key, amounts[at])
            tree[key] += 0.5 * amounts[at]
