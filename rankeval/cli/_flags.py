"""The flags that several commands share, each declared once."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from enum import StrEnum
from typing import Annotated, Any

import typer

from rankeval.cli._terminal import guarded


def flag(panel: str, metavar: str | None, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel=panel)


columns = functools.partial(flag, "Columns")
measuring = functools.partial(flag, "Measuring")
running = functools.partial(flag, "Running")
splitting = functools.partial(flag, "Splits")
output = functools.partial(flag, "Output")
_reading = functools.partial(flag, "Reading the file")


class BenchTable(StrEnum):
    estimates = "estimates"
    folds = "folds"
    predictions = "predictions"
    ranks = "ranks"
    pairs = "pairs"
    matrix = "matrix"
    differences = "differences"
    groups = "groups"


Several = list[str] | None
WhichBenchTable = Annotated[
    BenchTable | None,
    output("NAME", f"One table alone: {', '.join(BenchTable)}."),
]
Metrics = Annotated[
    Several,
    measuring("SPEC", "iauc (the default), 'auc(max_fpr=0.1)' or module:function. Repeatable."),
]
Weight = Annotated[str | None, columns("COL", "Sample weights.", "--weight")]
Within = Annotated[
    str | None, columns("COL", "Rank only inside each of these groups, and average.")
]
Positive = Annotated[str | None, columns("VALUE", "The one of two classes that ranks first.")]
Labels = Annotated[Several, columns("COL", "The values to rank by. Repeatable.", "--label")]
Event = Annotated[
    Several, columns("COL", "1 where the label was observed, 0 where censored; or COL=VALUE.")
]
Relation = Annotated[Several, columns("COL", "Marks each label as =, <, <=, > or >=.")]
Order = Annotated[Several, columns("A,B,C", "The label's text grades, lowest first.")]
Jobs = Annotated[int, running("N", "How many fits run at once; -1 fills the cores.")]
Timeout = Annotated[float | None, running("SECONDS", "The time allowed to one fit.")]


@dataclass(frozen=True)
class LabelRoles:
    """The keywords that say how to read a label."""

    event: Event = None
    relation: Relation = None
    order: Order = None


@dataclass(frozen=True)
class Roles:
    """The keywords of `Dataset.from_file` that say what a file's columns are for."""

    label: Labels = None
    event: Event = None
    relation: Relation = None
    order: Order = None
    feature: Annotated[Several, columns("COL", "Use only these, such as 'fp*'. Repeatable.")] = None
    drop: Annotated[Several, columns("COL", "Not a feature; may be a pattern. Repeatable.")] = None
    positive: Positive = None
    within: Within = None
    weights: Weight = None
    split_by: Annotated[str | None, splitting("COL", "Groups that stay on one side.")] = None
    time: Annotated[str | None, splitting("COL", "Train on the past, test on the future.")] = None
    gap: Annotated[int | None, splitting("N", "Dates left out before each test block.")] = None


@dataclass(frozen=True)
class Reading:
    """A flag for each field of `ReadOptions`, which holds the defaults and checks the values."""

    sheet: Annotated[str | None, _reading("NAME", "A sheet's name, or position from 1.")] = None
    delimiter: Annotated[str | None, _reading("CHAR", "One character, tab or space.")] = None
    encoding: Annotated[str | None, _reading("NAME", "Such as cp1251.")] = None
    header_row: Annotated[int | None, _reading("N", "The row of the column names.")] = None
    no_header: Annotated[
        bool | None,
        _reading(None, "The file has no names; call the columns 1, 2, 3.", "--no-header"),
    ] = None
    skip_first: Annotated[int | None, _reading("N", "Rows to leave out below the header.")] = None
    skip_footer: Annotated[int | None, _reading("N", "Rows to leave out at the end.")] = None
    decimal: Annotated[str | None, _reading("MARK", "The decimal mark: . or ,")] = None
    date_order: Annotated[str | None, _reading("ORDER", "dmy, mdy or ymd.")] = None
    missing: Annotated[Several, _reading("TEXT", "Another spelling of missing. Repeatable.")] = None
    text: Annotated[Several, _reading("COL", "A column to keep as text. Repeatable.")] = None
    censored: Annotated[
        str | None, _reading("keep|tie|drop", "What to do with labels such as >10000.")
    ] = None
    duplicates: Annotated[str | None, _reading("number", "Call a second column y y_2.")] = None
    max_file_mb: Annotated[float | None, _reading("MB", "Raise the limit on file size.")] = None
    max_unpacked_mb: Annotated[float | None, _reading("MB", "The same, once unpacked.")] = None
    max_columns: Annotated[int | None, _reading("N", "Raise the limit on columns.")] = None


def given(*groups: object) -> dict[str, Any]:
    """The flags of these groups that were used."""
    return {k: v for group in groups for k, v in vars(group).items() if v not in (None, [])}


def as_command(function: Callable[..., None]) -> Callable[..., None]:
    """Guard a command, and turn each argument whose type is a dataclass into its fields' flags."""
    own = inspect.signature(function).parameters
    groups: dict[str, Any] = {
        name: p.annotation for name, p in own.items() if is_dataclass(p.annotation)
    }
    parameters = [p for name, p in own.items() if name not in groups]
    parameters += [
        p for kind in groups.values() for p in inspect.signature(kind).parameters.values()
    ]

    @functools.wraps(function)
    def run(**values: object) -> None:
        with guarded():
            for name, kind in groups.items():
                values[name] = kind(*(values.pop(field.name) for field in fields(kind)))
            function(**values)

    # Typer reads a command's flags from these two.
    signature = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in parameters])
    vars(run)["__signature__"] = signature
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run
