"""A table's columns as they are ranked: which class is positive, and which way is better."""

import contextlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rankeval._utils import Array, as_names, counted, listed, quoted
from rankeval.exceptions import InputError
from rankeval.metrics import NotOrderedError, as_numbers, as_ordered, reversed_order
from rankeval.tables import find_column, matches, option


def label_column(column: pd.Series, positive: Any, is_reversed: bool) -> pd.Series:
    """The label with an order: as it is, or as 1 for the positive class and 0 for the other."""
    name = quoted(column.name)
    if positive is None:
        try:
            as_ordered(column, f"The label {name}")
        except NotOrderedError:
            if column.nunique() > 2:
                raise
            raise InputError(
                f"The label {name} holds the classes {listed(column.unique().tolist())}. "
                f"Name the one that should rank first with {option('positive')}."
            ) from None
        return column
    if is_reversed:
        raise InputError(
            f"{option('positive')} already says which class of {name} ranks first. "
            f"Take {name} out of {option('lower_is_better')}."
        )
    classes = column.unique().tolist()
    if len(classes) > 2:
        raise InputError(
            f"{option('positive')} needs a label with two classes, but {name} has "
            f"{len(classes):,} different values. Leave it out to rank by the label itself."
        )
    return (column == _class_named(positive, classes, name)).astype(np.int64)


def _class_named(positive: Any, classes: list[Any], label: str) -> Any:
    if positive in classes:
        return positive
    # A command line has only text, for the classes True and 1.0 too.
    if len(found := matches(str(positive), [str(value) for value in classes])) == 1:
        return classes[found[0]]
    with contextlib.suppress(TypeError, ValueError):
        return classes[classes.index(float(positive))]
    raise InputError(
        f"{option('positive')} is {quoted(positive)}, but the label {label} holds "
        f"{listed(classes)}. Name one of those."
    )


def reversed_columns(asked: Iterable[str] | str, ranked: Sequence[str]) -> tuple[str, ...]:
    """Those of the ranked columns that `lower_is_better` names."""
    names = list(dict.fromkeys(ranked))
    for name in as_names(asked):
        if not matches(name, names):
            raise InputError(
                f"{option('lower_is_better')} names {quoted(name)}, which is not ranked here. "
                + (f"Choose from {listed(names)}." if names else "Leave it out.")
            )
    chosen = {find_column(name, names) for name in as_names(asked)}
    return tuple(names[index] for index in sorted(chosen))


def direction_notes(label: str, scores: Sequence[str], lower: Collection[str]) -> list[str]:
    """Say what is taken to go with what, since a wrong direction turns 0.8 into 0.2."""
    if not lower:
        return []
    side = "low" if label in lower else "high"
    notes = [f"Rows with a {side} {quoted(label)} should rank first."]
    for word, is_lower in (("low", True), ("high", False)):
        if names := [name for name in scores if (name in lower) == is_lower]:
            notes.append(f"A {word} value of {listed(names)} ranks a row first.")
    return [" ".join(notes)]


def check_measured(reading: Mapping[str, Any]) -> None:
    """Tied limits have an order, but their values are stand-ins."""
    if reading.get("censored") == "tie":
        raise InputError(
            f"mse needs measured labels, and {option('censored', 'tie')} gives limits only an "
            f"order. Pass {option('censored', 'drop')}, or leave out mse."
        )


def check_one_scale(label: str, scores: Sequence[str], lower: Collection[str]) -> None:
    """A score that runs against the label does not predict its value, so it has no mse."""
    if against := [name for name in scores if (name in lower) != (label in lower)]:
        raise InputError(
            f"mse needs scores on the label's scale, but {listed(against)} and {quoted(label)} "
            f"run in opposite directions. Name both or neither in {option('lower_is_better')}, "
            "or leave out mse."
        )


def oriented(column: pd.Series, is_reversed: bool) -> Array:
    """The column as numbers of which the highest ranks first."""
    values = as_ordered(column, f"Column {quoted(column.name)}")[0]
    if not is_reversed:
        return values
    # A registered metric may use the values' size, so negate exactly where a float can.
    if values.dtype.kind != "f" and max(int(values.max()), -int(values.min())) <= 2**53:
        values = values.astype(np.float64)
    return reversed_order(values)


def weight_notes(column: pd.Series) -> list[str]:
    """Check weights by their column's name, and count the rows that they leave out."""
    name = quoted(column.name)
    weights = as_numbers(column, f"The weight {name}").values
    if weights.min() < 0 or not 0 < weights.max() < np.inf:
        raise InputError(
            f"The weights in {name} run from {weights.min():g} to {weights.max():g}. "
            "They must be finite, not negative and not all zero."
        )
    zeros = len(weights) - int(np.count_nonzero(weights))
    return [f"A weight of 0 in {name} leaves out {counted(zeros, 'row')}."] if zeros else []
