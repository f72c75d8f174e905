"""`export`: a result as text, in a format for people or for programs."""

import csv
import datetime
import io
import json
import math
import os

import numpy as np
import pandas as pd

from rankeval._utils import check_choice, write_atomically
from rankeval.report import _layouts
from rankeval.report._formatting import group_name, is_missing
from rankeval.report._views import Result, view_of


def _builtin(value: object) -> object:
    """The value as one of JSON's types."""
    if is_missing(value):
        return None
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if isinstance(value, bool | int | float | str | dict):
        return value
    return group_name(value) if isinstance(value, datetime.date) else str(value)


def to_json(frame: pd.DataFrame) -> str:
    """A list of records, one a line. JSON has no NaN or infinity, so both are null."""
    finite = frame.replace([math.inf, -math.inf], math.nan)
    rows = (map(_builtin, row) for row in finite.itertuples(index=False, name=None))
    lines = (json.dumps(dict(zip(frame, row, strict=True)), allow_nan=False) for row in rows)
    return "[\n" + ",\n".join(f"  {line}" for line in lines) + "\n]\n"


def _csv_value(value: object) -> object:
    value = _builtin(value)
    if isinstance(value, dict):
        return json.dumps(value)
    if not isinstance(value, str):
        return value
    # A spreadsheet would run these as formulas; the apostrophe marks them as text.
    is_formula = value.lstrip().startswith(("=", "+", "-", "@")) or value.startswith(("\t", "\r"))
    # Before Python 3.13 the writer leaves a lone carriage return unquoted, which ends the row.
    return "'" * is_formula + value.replace("\r\n", "\n").replace("\r", "\n")


def to_csv(frame: pd.DataFrame) -> str:
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(map(_csv_value, frame.columns))
    writer.writerows(map(_csv_value, row) for row in frame.itertuples(index=False, name=None))
    return buffer.getvalue()


_FOR_PROGRAMS = {"json": to_json, "csv": to_csv}
_FOR_PEOPLE = {"table": _layouts.text, "markdown": _layouts.markdown, "latex": _layouts.latex}


def export(
    result: Result,
    format: str = "table",
    path: str | os.PathLike[str] | None = None,
    *,
    table: str | None = None,
    confidence: float | None = None,
) -> str:
    """A result as text, in a format for people or for programs.

    Parameters
    ----------
    result : ScoreResult, BenchmarkResult or PaperResult
        From `score_table`, `benchmark`, `load_results` or `paper_experiment`.
    format : {"table", "markdown", "latex", "csv", "json"}, default "table"
        "table" is aligned text. It, Markdown and LaTeX hold the main tables, rounded. CSV and
        JSON hold one table at full precision, by default "estimates".
    path : str or path, optional
        A file to write the text to. It is replaced in one step.
    table : str, optional
        One table alone: "estimates"; for scores "differences" or "groups"; for a benchmark
        "matrix", "differences", "groups", "folds", "predictions", "ranks" or "pairs"; for the
        paper's experiment "folds".
    confidence : float, optional
        The level of the learners' intervals, by default 0.95. Scores keep the level that was
        given to `score_table`, and any other is refused.

    Returns
    -------
    str
        The text, whether or not it was also written to `path`.

    Examples
    --------
    >>> import rankeval as rk
    >>> X, y = rk.datasets.diabetes()
    >>> result = rk.score_table(X.assign(y=y), "y", "bmi")
    >>> rk.export(result, "csv").split(",")[:6]
    ['score', 'metric', 'value', 'low', 'high', 'n']
    """
    check_choice("format", format, [*_FOR_PEOPLE, *_FOR_PROGRAMS])
    view = view_of(result, confidence)
    frames = view.frames()
    if table is not None:
        check_choice("table", table, frames)
    if format in _FOR_PROGRAMS:
        text = _FOR_PROGRAMS[format](frames[table or "estimates"]())
    else:
        tables = view.main_tables() if table is None else view.table(table)
        text = "\n\n".join(map(_FOR_PEOPLE[format], tables)) + "\n"
    if path is not None:
        write_atomically(path, text.encode(errors="backslashreplace"))
    return text
