"""A drawing of a tree, from left to right, with the higher cells above the lower."""

import textwrap
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from learners._features import Schema
from learners._tree.rules import Label, child_rule, in_words
from learners._tree.tree import Tree
from rankeval._utils import counted

_LINE_WIDTH, _MOST_LINES = 36, 7


def draw(
    tree: Tree, schema: Schema, leaf_labels: list[list[Label]], ax: Axes | None, max_depth: int
) -> Axes:
    cells = tree.cells
    shown = np.flatnonzero(cells["depth"] <= max_depth)
    is_end = (cells["higher"][shown] < 0) | (cells["depth"][shown] == max_depth)
    ends = shown[is_end][np.argsort(-cells["score"][shown[is_end]])]
    columns = int(cells["depth"][shown].max()) + 1
    texts = {cell: _text(tree, schema, cell, leaf_labels, cell in ends) for cell in shown.tolist()}
    lines = max(text.count("\n") + 1 for text in texts.values())
    if ax is None:
        size = (2.9 * columns, (0.14 * lines + 0.3) * len(ends) + 0.6)
        _, ax = plt.subplots(figsize=size, layout="constrained")
    heights = {int(cell): -float(place) for place, cell in enumerate(ends)}
    for cell in shown[~is_end][::-1].tolist():
        higher, x = int(cells["higher"][cell]), cells["depth"][cell]
        top, bottom = heights[higher], heights[higher + 1]
        heights[cell] = (top + bottom) / 2
        fork = ([x + 1, x + 0.5, x + 0.5, x + 1], [top, top, bottom, bottom])
        ax.plot(*fork, [x, x + 0.5], [heights[cell]] * 2, color="0.55", linewidth=1)
    for cell, text in texts.items():
        place = 1 + heights[cell] / max(len(ends) - 1, 1)
        colour = plt.get_cmap("Blues")(0.05 + 0.45 * place) if cell in ends else "white"
        box = {"boxstyle": "round,pad=0.4", "facecolor": colour, "edgecolor": "0.55"}
        style: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": 8, "parse_math": False}
        ax.text(float(cells["depth"][cell]), heights[cell], text, bbox=box, **style)
    ax.set(xlim=(-0.3, columns - 0.5), ylim=(0.5 - len(ends), 0.5))
    ax.set_title(
        "Cells rank from the top down; a row takes the branch whose rule it meets", fontsize=9
    )
    ax.set_axis_off()
    return ax


def _text(
    tree: Tree, schema: Schema, cell: int, leaf_labels: list[list[Label]], is_end: bool
) -> str:
    own, parent = tree.cells[cell], int(tree.parents()[cell])
    rule = "all rows"
    if cell:
        rule = in_words(child_rule(tree, schema, cell, parent), schema)
        if cell != tree.cells["higher"][parent] and len(rule) > _LINE_WIDTH:
            rule = "the other rows"
    lines = textwrap.wrap(rule, _LINE_WIDTH, max_lines=_MOST_LINES, placeholder=" …")
    lines.append(counted(own["rows"], "row"))
    if is_end:
        scores = tree.cells["score"][tree.leaves()]
        below = np.flatnonzero(
            (scores <= own["score"]) & (scores > own["score"] - 0.5 ** own["depth"])
        )
        medians = [_short(leaf_labels[leaf][1]) for leaf in (below[0], below[-1])]
        if len(below) == 1:
            low, _, high = map(_short, leaf_labels[below[0]])
            lines.append(f"median {medians[0]} ({low} to {high})")
        else:
            lines[-1] += f" in {len(below):,} cells"
            lines.append(f"medians from {medians[0]} to {medians[1]}")
    return "\n".join(lines)


def _short(label: Label) -> str:
    return f"{label:.6g}" if isinstance(label, float) else str(label)
