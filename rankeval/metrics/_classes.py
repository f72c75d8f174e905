"""Labels as two classes, for AUC and the ROC curve."""

from typing import Any

import numpy as np

from rankeval._utils import Array, did_you_mean
from rankeval.exceptions import InputError
from rankeval.metrics._columns import Converted, NotOrderedError, as_series, convert
from rankeval.metrics._inputs import Rows, check_rows


def check_classes(
    given: dict[str, Any],
    sample_weight: Any,
    nan_policy: str,
    pos_label: Any = None,
    level: Any = None,
    converted: dict[str, Converted] | None = None,
) -> Rows:
    """Check rows as `check_rows` does. The first column, y_true, comes back True for positives."""
    if pos_label is not None and level is not None:
        raise InputError("Give pos_label or level, not both.")
    converted = dict(converted or {})
    if pos_label is not None:
        codes, names = as_series(given["y_true"], "y_true").factorize()
        missing = codes < 0
        converted["y_true"] = Converted(codes, missing if missing.any() else None, False)
    else:
        try:
            converted["y_true"] = convert(given["y_true"], "y_true")
        except NotOrderedError as error:
            hint = "For two classes, name the positive one with pos_label."
            raise InputError(f"{error} {hint}") from None
    rows = check_rows(given, sample_weight, nan_policy, converted)
    labels = rows.columns[0]
    if level is not None:
        positive = _beyond(given["y_true"], rows, level)
    else:
        positive = _higher_of_two(labels)
        if pos_label is not None:
            positive = _matching(labels, names.tolist(), pos_label)
    return rows._replace(columns=[positive, *rows.columns[1:]])


def _higher_of_two(labels: Array) -> Array:
    low, high = labels.min(), labels.max()
    positive: Array = labels == high
    if low != high and np.count_nonzero(positive) + np.count_nonzero(labels == low) < len(labels):
        raise InputError(
            f"AUC and the ROC curve need two classes, but y_true has {len(np.unique(labels))} "
            "different values. Use iauc and iroc_curve, or split the labels with level=."
        )
    return positive


def _matching(codes: Array, names: list[Any], pos_label: Any) -> Array:
    if pos_label in names:
        positive: Array = codes == names.index(pos_label)
        return positive
    if codes.min() == codes.max():
        return np.zeros(len(codes), bool)
    found = [names[code] for code in np.unique(codes)]
    raise InputError(
        f"pos_label={pos_label!r} is not among the labels, which are {found[0]!r} and "
        f"{found[1]!r}.{did_you_mean(pos_label, map(str, found))}"
    )


def _beyond(y_true: Any, rows: Rows, level: Any) -> Array:
    """y > level, or y ≥ level where that is the largest label."""
    labels = as_series(y_true, "y_true")
    if rows.kept is not None:
        labels = labels[rows.kept]
    try:
        if np.ndim(level) or level != level:
            raise TypeError("it must be one value, and not NaN")
        above = (labels > level).to_numpy(bool)
        positive: Array = above if above.any() else (labels >= level).to_numpy(bool)
    except (TypeError, ValueError) as error:
        raise InputError(f"level={level!r} cannot be compared with y_true: {error}.") from error
    return positive
