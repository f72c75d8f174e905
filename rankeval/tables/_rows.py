"""Leaving out the rows that lack a needed value."""

from collections.abc import Iterable

import pandas as pd

from rankeval._utils import counted, quoted
from rankeval.exceptions import InputError, Note


def drop_missing(frame: pd.DataFrame, columns: Iterable[str]) -> tuple[pd.DataFrame, list[Note]]:
    """The rows that have a value in all of `columns`, and a note that counts the others.

    The rows keep their index, and a frame with nothing missing is returned as it is.

    >>> frame = pd.DataFrame({"y": [1, None, 3], "s": [1, 2, 3]})
    >>> drop_missing(frame, ["y", "s"])[1]
    ["Dropped 1 of 3 rows for a missing value (1 in 'y')."]
    """
    gaps = {name: frame[name].isna().to_numpy() for name in columns}
    gaps = {name: gap for name, gap in gaps.items() if gap.any()}
    if not gaps:
        return frame, []
    lacking = pd.DataFrame(gaps).any(axis=1).to_numpy()
    where = ", ".join(f"{gap.sum():,} in {quoted(name)}" for name, gap in gaps.items())
    if lacking.all():
        raise InputError(
            f"No rows are left: every row has a missing value ({where}). "
            "Check that these are the right columns."
        )
    fields = {"count": int(lacking.sum()), "rows": counted(len(frame), "row"), "where": where}
    template = "Dropped {count:,} of {rows} for a missing value ({where})."
    return frame[~lacking], [Note("dropped-rows", template, **fields)]
