"""The "leafrank" splitter: grow a small tree on gain / weight, and lift its positive leaves."""

import numpy as np

from learners._tree.conditions import HIGHER, LOWER, Conditions
from learners._tree.cuts import best_cuts
from learners._tree.frontier import Frontier, Splits
from learners._tree.gains import COUNT, GAIN, SQUARES, WEIGHT, sums
from learners._tree.sorting import partition
from rankeval.metrics._jit import Array


def split_by_leafrank(
    frontier: Frontier, depth: int, evidence: float, independent: Array | None
) -> Splits:
    """All the cells' small trees grow together, a tier of nodes at a time.

    Below the root, a node splits only if that explains `evidence` times the variance that one
    split of noise would. `independent` masks the rows that count towards that; None is all.
    """
    everything = np.ones(len(frontier.X), np.bool_)
    orders = frontier.orders.copy() if depth > 1 else frontier.orders
    nodes, cells = frontier.cells, np.arange(len(frontier.tolerance))
    gains = np.zeros(len(cells))
    met = np.zeros(len(frontier.X), np.bool_)
    parts: list[Conditions] = []
    tiers: list[tuple[Array, Array]] = []  # each node's exit as a leaf, and which nodes split
    for tier in range(depth + 1):
        tolerance = frontier.tolerance[cells]
        exits = np.where(gains > tolerance, HIGHER, LOWER)
        if tier == depth or not len(cells):
            break
        totals = sums(orders[-1], nodes, frontier.stats, everything)
        counted = (
            totals if independent is None else sums(orders[-1], nodes, frontier.stats, independent)
        )
        scatter = np.maximum(totals[SQUARES] - totals[GAIN] ** 2 / totals[WEIGHT], 0)
        noise = scatter * totals[WEIGHT] / (4 * np.maximum(counted[COUNT], 1))
        rule = (noise, evidence if tier else 0.0)
        cuts, _ = best_cuts(frontier, orders, nodes, totals, tolerance, rule)
        split = cuts.table["feature"] >= 0
        cuts = cuts._replace(table=cuts.table[split])
        nodes, cells, gains = nodes.pick(split), cells[split], gains[split]
        cuts.table["cell"], cuts.table["yes"], cuts.table["no"] = cells, HIGHER, LOWER
        cuts.mark(frontier.X, orders[-1], nodes, np.arange(len(cells)), met)
        first = sums(orders[-1], nodes, frontier.stats, met)
        if tier + 1 < depth:
            partition(orders, nodes, met)
        nodes, cells = nodes.halves(first[COUNT].astype(np.int64)), np.repeat(cells, 2)
        gains = np.stack([first[GAIN], gains - first[GAIN]], axis=1).ravel()
        parts.append(cuts)
        tiers.append((exits, split))
    return Splits(_wire(parts, tiers, exits), Conditions.joined(parts))


def _wire(parts: list[Conditions], tiers: list[tuple[Array, Array]], edges: Array) -> Array:
    """Set the edges from the leaves up, leaving out conditions whose answer changes nothing."""
    offset = sum(len(part.table) for part in parts)
    for (table, _), (exits, split) in zip(parts[::-1], tiers[::-1], strict=True):
        offset -= len(table)
        table["yes"], table["no"] = edges[::2], edges[1::2]
        idle = table["yes"] == table["no"]
        table["cell"][idle] = -1
        edges = exits
        edges[split] = np.where(idle, table["yes"], offset + np.arange(len(table)))
    return edges
