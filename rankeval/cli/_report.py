"""`rankeval report`."""

from pathlib import Path
from typing import Annotated

import typer

from rankeval.cli import _flags as flags
from rankeval.cli._terminal import guarded


def report(
    store: Annotated[Path, typer.Argument(metavar="STORE", help="A file made by bench --store.")],
    run: Annotated[
        int | None, typer.Option(metavar="N", help="Which run, from 1; the latest by default.")
    ] = None,
    confidence: flags.Confidence = 0.95,
    layout: flags.Format = flags.Layout.table,
    table: flags.WhichBenchTable = None,
    output: flags.Output = None,
    report: flags.Report = None,
) -> None:
    """Show a stored benchmark, finished or not, without fitting anything."""
    with guarded() as note:
        from rankeval.cli._output import Output
        from rankeval.harness import load_results

        destination = Output(layout, table, output, report, confidence)
        destination.check(store)
        destination.send(load_results(store, run), note)
