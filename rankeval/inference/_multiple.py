"""Many tests at once: corrected p-values, and who can be told from whom."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from rankeval._utils import Array, Floats, counted
from rankeval.exceptions import Note

if TYPE_CHECKING:
    import pandas as pd

_PAIR_COLUMNS = ["value_a", "value_b", "difference", "se", "low", "high", "p_value"]


def holm(p_values: ArrayLike) -> Floats:
    """Holm's step-down correction. A NaN stays NaN, and does not count as a test."""
    adjusted, order = _in_order(p_values)
    factors = np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(adjusted[order] * factors), 1)
    return adjusted


def q_values(p_values: ArrayLike) -> Floats:
    """Benjamini and Hochberg's false discovery rates. A NaN is treated as in `holm`."""
    adjusted, order = _in_order(p_values)
    rates = adjusted[order] * len(order) / np.arange(1, len(order) + 1)
    adjusted[order] = np.minimum.accumulate(rates[::-1])[::-1]
    return adjusted


def _in_order(p_values: ArrayLike) -> tuple[Floats, Array]:
    copy = np.array(p_values, dtype=np.float64)
    return copy, np.argsort(copy)[: np.count_nonzero(~np.isnan(copy))]


def pair_table(names: Sequence[str], blocks: Sequence[Mapping[str, ArrayLike]]) -> "pd.DataFrame":
    """All pairs with Holm's correction, from blocks that follow `itertools.combinations`."""
    import pandas as pd

    first, second = np.array(names, object)[np.array(np.triu_indices(len(names), 1))]
    columns = {
        key: np.hstack([block[key] for block in blocks] or [[]]) for key in [*_PAIR_COLUMNS, "n"]
    }
    table = pd.DataFrame({"a": first, "b": second, **columns})
    table.insert(len(table.columns) - 1, "p_holm", holm(table["p_value"]))
    return table


def standings(
    values: ArrayLike,
    pairs: "pd.DataFrame",
    higher_is_better: bool,
    confidence: float,
    leader: int | None = None,
    unanimous: int = 5,
) -> "pd.DataFrame":
    """Each of several values against the best, from the `pair_table` of them all.

    The data chose the leader, so its tests are corrected over all pairs. `rank` is 1 plus the
    number of others that are significantly better, and `tied` marks those that cannot be told
    from the leader. One with no finite value ranks last. A difference with no spread, as between a
    perfect and a constant score, has no p-value; it counts if its `n` is at least `unanimous`.
    """
    import pandas as pd

    sign = 1 if higher_is_better else -1
    merit = sign * np.asarray(values, np.float64)
    count, has_value = len(merit), np.isfinite(merit)
    upper = np.triu_indices(count, 1)

    def square(column: ArrayLike, mirrored: ArrayLike) -> Floats:
        matrix = np.full((count, count), np.nan)
        matrix[upper], matrix[upper[::-1]] = column, mirrored
        return matrix

    p_values = square(pairs["p_holm"], pairs["p_holm"])
    gaps = square(pairs["difference"], -pairs["difference"])
    lows = square(pairs["low"], -pairs["high"])
    np.fill_diagonal(gaps, np.where(has_value, 0, np.nan))
    if leader is None:
        leader = int(np.where(has_value, merit, -np.inf).argmax())
    is_flat = (pairs["se"] == 0) & pairs["p_value"].isna() & (pairs["n"] >= unanimous)
    is_apart = (p_values < 1 - confidence) | (square(is_flat, is_flat) == 1)
    beaten_by = (is_apart & has_value & (sign * gaps < 0)).sum(axis=1)
    return pd.DataFrame(
        {
            "best": has_value & (np.arange(count) == leader),
            "tied": has_value & ~is_apart[leader],
            "rank": 1 + np.where(has_value, beaten_by, has_value.sum()),
            "difference": gaps[:, leader],
            "difference_low": lows[:, leader],
            "difference_high": 0 - lows[leader],
            "p_leader": p_values[leader],
        }
    )


def correction_notes(
    table: "pd.DataFrame", confidence: float, null: str = "0", tests: str = "pair"
) -> list[Note]:
    """Say why an interval can leave out `null` while the corrected p-value is not significant."""
    alpha = 1 - confidence
    if not ((table["p_value"] < alpha) & (table["p_holm"] >= alpha)).any():
        return []
    template = (
        "An interval can leave out {null} while the corrected p-value beside it is above "
        "{alpha:.3g}: each interval stands alone, and Holm's correction allows for all {tests}. "
        "Go by the corrected p-value."
    )
    count = counted(int(table["p_value"].notna().sum()), tests)
    return [Note.info("corrected-p-value", template, null=null, alpha=alpha, tests=count)]
