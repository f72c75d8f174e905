"""Rows that a user sets aside for a library's early stopping, on their way through a wrapper."""

from collections.abc import Callable, Mapping
from typing import Any

from rankeval.exceptions import InputError

VALIDATION_ROWS = ("eval_set", "eval_X", "X_val")


def converted(params: Mapping[str, Any], convert: Callable[..., tuple[Any, Any]]) -> dict[str, Any]:
    """The keywords of a fit, with `convert(X, y)` in place of each validation set among them."""
    found = dict(params)
    if (sets := params.get("eval_set")) is not None:
        is_one = not isinstance(sets, list)  # as CatBoost allows
        if not all(isinstance(own, tuple | list) for own in ([sets] if is_one else sets)):
            raise InputError("eval_set must be a list of (X, y) pairs, so that y can be converted.")
        found["eval_set"] = convert(*sets) if is_one else [convert(*own) for own in sets]
    # scikit-learn's names for the same thing, and LightGBM's newer ones.
    for rows, labels in (("X_val", "y_val"), ("eval_X", "eval_y")):
        X, y = params.get(rows), params.get(labels)
        if isinstance(X, tuple) and isinstance(y, tuple):
            found[rows], found[labels] = zip(*map(convert, X, y), strict=True)
        elif X is not None:
            found[rows], found[labels] = convert(X, y)
    return found
