"""The flags that several commands share, each declared once."""

import functools
import inspect
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer


def flag(panel: str, metavar: str | None, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel=panel)


columns = functools.partial(flag, "Columns")
measuring = functools.partial(flag, "Measuring")
running = functools.partial(flag, "Running")
output = functools.partial(flag, "Output")
_reading = functools.partial(flag, "Reading the file")


class Layout(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"
    markdown = "markdown"
    latex = "latex"


class BenchTable(StrEnum):
    estimates = "estimates"
    folds = "folds"
    predictions = "predictions"
    ranks = "ranks"
    pairs = "pairs"


Format = Annotated[Layout, output("FORMAT", "table, json, csv, markdown or latex.", "--format")]
Output = Annotated[Path | None, output("FILE", "Write the tables here, not to standard output.")]
Report = Annotated[Path | None, output("FILE", "Also write a self-contained HTML page.")]
WhichBenchTable = Annotated[
    BenchTable | None,
    output("NAME", "One table alone: estimates, folds, predictions, ranks or pairs."),
]
Confidence = Annotated[float, measuring("LEVEL", "The level of the intervals.")]
Metrics = Annotated[
    list[str] | None,
    measuring("SPEC", "iauc (the default), 'auc(max_fpr=0.1)' or module:function. Repeatable."),
]
Weight = Annotated[str | None, columns("COL", "Sample weights.")]
Within = Annotated[
    str | None, columns("COL", "Rank only inside each of these groups, and average.")
]
Positive = Annotated[str | None, columns("VALUE", "The one of two classes that ranks first.")]
Jobs = Annotated[int, running("N", "How many fits run at once; -1 fills the cores.")]
Timeout = Annotated[float | None, running("SECONDS", "The time allowed to one fit.")]


def _read_flags(
    sheet: Annotated[str | None, _reading("NAME", "A sheet's name, or position from 1.")] = None,
    delimiter: Annotated[str | None, _reading("CHAR", "One character, tab or space.")] = None,
    encoding: Annotated[str | None, _reading("NAME", "Such as cp1251.")] = None,
    header_row: Annotated[int | None, _reading("N", "The row of the column names.")] = None,
    skip_footer: Annotated[int | None, _reading("N", "Rows to leave out at the end.")] = None,
    decimal: Annotated[str | None, _reading("MARK", "The decimal mark: . or ,")] = None,
    date_order: Annotated[str | None, _reading("ORDER", "dmy, mdy or ymd.")] = None,
    missing: Annotated[
        list[str] | None, _reading("TEXT", "Another spelling of a missing value. Repeatable.")
    ] = None,
    text: Annotated[
        list[str] | None, _reading("COL", "A column to keep as text. Repeatable.")
    ] = None,
    censored: Annotated[
        str | None, _reading("tie|drop", "What to do with labels such as >10000.")
    ] = None,
    duplicates: Annotated[
        str | None, _reading("number", "Call the second column named y y_2.")
    ] = None,
    max_file_mb: Annotated[float | None, _reading("MB", "Raise the limit on file size.")] = None,
    max_unpacked_mb: Annotated[
        float | None, _reading("MB", "Raise the limit on unpacked size.")
    ] = None,
    max_columns: Annotated[int | None, _reading("N", "Raise the limit on columns.")] = None,
) -> None:
    """A flag for each field of `ReadOptions`, which holds the defaults and checks the values."""


def with_read_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reader's flags. Those that are used arrive in its `reading` argument."""
    shared = inspect.signature(_read_flags).parameters
    own = [p for name, p in inspect.signature(command).parameters.items() if name != "reading"]
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *shared.values())]

    @functools.wraps(command)
    def run(**given: Any) -> None:
        values = {name: given.pop(name) for name in shared}
        command(**given, reading={k: v for k, v in values.items() if v not in (None, [])})

    # Typer reads a command's flags from these two.
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run
