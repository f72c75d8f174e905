"""A tree's splits and cells in words."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from learners._features import Feature, Schema
from learners._tree.tree import Tree

# A label as it is shown: a number, or the text of a date or a category.
Label = float | str


@dataclass(frozen=True)
class Clause:
    """The values of one feature that pass: inside (low, high] or among `members`, or the rest."""

    feature: int
    low: float
    high: float
    members: frozenset[int] | None
    inside: bool
    missing: bool

    def merged(self, other: "Clause") -> "Clause | None":
        """Both clauses as one, where that is possible."""
        if self.feature != other.feature:
            return None
        missing = self.missing and other.missing
        if self.members is None or other.members is None:
            if not (self.inside and other.inside):
                return None
            low, high = max(self.low, other.low), min(self.high, other.high)
            return Clause(self.feature, low, high, None, True, missing)
        first, second = (self, other) if self.inside else (other, self)
        own, more = first.members or frozenset(), second.members or frozenset()
        members = own | more if not first.inside else own & more if second.inside else own - more
        return Clause(self.feature, self.low, self.high, members, first.inside, missing)

    def text(self, schema: Schema) -> str:
        feature = schema.features[self.feature]
        if self.members is not None:
            known = [*feature.categories, "any rare one"]
            names = ", ".join(str(known[code]) for code in sorted(self.members))
            all_or_none = not self.members
            words = f"{feature.name} {'in' if self.inside else 'not in'} {{{names}}}"
        else:
            all_or_none = self.low > self.high or (self.low, self.high) == (-math.inf, math.inf)
            words = _interval(feature, self.low, self.high, self.inside)
        if all_or_none:
            return f"{feature.name} is {'missing' if self.missing else 'not missing'}"
        # Columns that were complete in training say nothing of missing values, to stay short.
        if self.missing and feature.has_gaps:
            return f"({words} or missing)"
        return words if self.inside or feature.kind in ("category", "ordered") else f"({words})"


def _interval(feature: Feature, low: float, high: float, inside: bool) -> str:
    name = feature.name
    if feature.kind == "ordered":
        names = [str(c) for k, c in enumerate(feature.categories) if (low < k <= high) == inside]
        return f"{name} in {{{', '.join(names)}}}"
    lower, upper = _value(feature, low), _value(feature, high)
    if not inside:
        return f"{name} <= {lower} or {name} > {upper}"
    if low == -math.inf:
        return f"{name} <= {upper}"
    return f"{name} > {lower}" if high == math.inf else f"{lower} < {name} <= {upper}"


def _value(feature: Feature, value: float) -> str:
    if feature.kind == "date" and math.isfinite(value):
        moment = pd.Timestamp(np.datetime64(round(value * 1e6), "us"))
        return str(moment).removesuffix(" 00:00:00")
    return f"{value:.8g}" if abs(value) < 1e6 else f"{value:.15g}"


def _clause(tree: Tree, schema: Schema, place: int, met: bool) -> Clause:
    condition = tree.conditions.table[place]
    feature, missing = int(condition["feature"]), bool(condition["missing"]) == met
    low, high = float(condition["low"]), float(condition["high"])
    if schema.features[feature].kind == "category":
        members = tree.conditions.members[condition["first"] : condition["last"]]
        return Clause(feature, low, high, frozenset(members.tolist()), met, missing)
    low = math.nextafter(low, -math.inf) if math.isfinite(low) else low
    if not met and low > high:
        low, high = -math.inf, math.inf
    elif not met and low == -math.inf:
        low, high = high, math.inf if high < math.inf else -math.inf
    elif not met and high == math.inf:
        low, high = -math.inf, low
    elif not met:
        return Clause(feature, low, high, None, False, missing)
    return Clause(feature, low, high, None, True, missing)


def _with(clauses: list[Clause], new: Clause) -> list[Clause]:
    for place, clause in enumerate(clauses):
        if (both := clause.merged(new)) is not None:
            return [*clauses[:place], both, *clauses[place + 1 :]]
    return [*clauses, new]


def _paths(tree: Tree, schema: Schema, child: int, cell: int) -> list[list[Clause]]:
    """The ways through a cell's conditions that end in one of its children."""
    table, goal = tree.conditions.table, tree.cells["entry"][child]

    def onward(place: int, clauses: list[Clause]) -> Iterator[list[Clause]]:
        if place == goal:
            yield clauses
        elif place >= 0 and table["cell"][place] == cell:
            for met, edge in ((True, "yes"), (False, "no")):
                longer = _with(clauses, _clause(tree, schema, place, met))
                yield from onward(int(table[edge][place]), longer)

    # The short ways hold most of the rows, so they are read first.
    return sorted(onward(int(tree.cells["entry"][cell]), []), key=len)


def _either(paths: list[list[Clause]], schema: Schema) -> str:
    texts = [" and ".join(clause.text(schema) for clause in path) for path in paths]
    if len(paths) == 1:
        return texts[0]
    return " or ".join(f"({t})" if len(p) > 1 else t for t, p in zip(texts, paths, strict=True))


def child_rule(tree: Tree, schema: Schema, child: int, cell: int) -> list[Clause] | str:
    """What sends a row of `cell` to its `child`: clauses that all hold, or a longer formula."""
    higher = int(tree.cells["higher"][cell])
    if cell in tree.models:
        lifted = f"lifted by {type(tree.models[cell].model).__name__} {cell}"
        return lifted if child == higher else f"not {lifted}"
    own, other = (_paths(tree, schema, c, cell) for c in (child, 2 * higher + 1 - child))
    if len(own) == 1:
        return own[0]
    return min(f"({_either(own, schema)})", f"not ({_either(other, schema)})", key=len)


def in_words(rule: list[Clause] | str, schema: Schema) -> str:
    return rule if isinstance(rule, str) else _either([rule], schema)


def leaf_rules(tree: Tree, schema: Schema) -> list[str]:
    """The rule of each leaf, highest first."""
    known: list[tuple[list[Clause], list[str]]] = [([], [])]
    for child, cell in enumerate(tree.parents().tolist()[1:], start=1):
        clauses, formulas = known[cell]
        rule = child_rule(tree, schema, child, cell)
        if isinstance(rule, str):
            formulas = [*formulas, rule]
        else:
            for clause in rule:
                clauses = _with(clauses, clause)
        known.append((clauses, formulas))
    return [
        " and ".join([*(clause.text(schema) for clause in clauses), *formulas]) or "every row"
        for clauses, formulas in (known[leaf] for leaf in tree.leaves())
    ]
