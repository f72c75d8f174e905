"""`export`: a result as text, in a format for people or for programs."""

import os
from typing import Any

from rankeval._utils import check_choice, write_atomically
from rankeval.report import _layouts, _records
from rankeval.report._view import plain_table
from rankeval.report._views import view_of

_FOR_PROGRAMS = {"json": _records.to_json, "csv": _records.to_csv}
_FOR_PEOPLE = {"table": _layouts.text, "markdown": _layouts.markdown, "latex": _layouts.latex}


def export(
    result: Any,
    format: str = "table",
    path: str | os.PathLike[str] | None = None,
    *,
    table: str | None = None,
    confidence: float | None = None,
) -> str:
    """A result as "table" (aligned text), "markdown", "latex", "csv" or "json".

    The text is returned, and also written to `path` if there is one. CSV and JSON hold one table
    at full precision, by default "estimates". The others hold the main tables, rounded.

    Parameters
    ----------
    result
        From `score_table`, `benchmark`, `load_results` or `paper_experiment`.
    table
        One table alone: "estimates"; for scores "differences" or "groups"; for a benchmark
        "folds", "predictions", "ranks" or "pairs"; for the paper's experiment "folds".
    confidence
        The level of the learners' intervals, by default 0.95. Scores have theirs already.
    """
    check_choice("format", format, [*_FOR_PEOPLE, *_FOR_PROGRAMS])
    view = view_of(result, confidence)
    frames = view.frames()
    if table is not None:
        check_choice("table", table, frames)
    if format in _FOR_PROGRAMS:
        text = _FOR_PROGRAMS[format](frames[table or "estimates"]())
    else:
        shown = view.tables()
        if table is None:
            tables = [each for group in shown.values() for each in group]
        else:
            tables = shown.get(table) or [plain_table(table.capitalize(), frames[table]())]
        text = "\n\n".join(map(_FOR_PEOPLE[format], tables)) + "\n"
    if path is not None:
        write_atomically(path, text.encode(errors="backslashreplace"))
    return text
