"""`rankeval paper`."""

from enum import StrEnum
from typing import Annotated

import typer

from rankeval.cli import _flags as flags
from rankeval.cli._specs import allow_local_modules
from rankeval.cli._terminal import guarded


class PaperTable(StrEnum):
    estimates = "estimates"
    folds = "folds"


def paper(
    context: typer.Context,
    learner: Annotated[
        list[str] | None, flags.running("SPEC", "A learner to add to the paper's. Repeatable.")
    ] = None,
    seeds: Annotated[int, flags.running("N", "How many times to draw the data.")] = 100,
    jobs: flags.Jobs = -1,
    timeout: flags.Timeout = None,
    confidence: flags.Confidence = 0.95,
    layout: flags.Format = flags.Layout.table,
    table: Annotated[
        PaperTable | None, flags.output("NAME", "One table alone: estimates or folds.")
    ] = None,
    output: flags.Output = None,
    report: flags.Report = None,
) -> None:
    """Rerun the paper's experiment over many seeds, beside its published table."""
    with guarded() as note:
        from rankeval.cli._output import Output, exit_if_failed
        from rankeval.harness import paper_experiment

        destination = Output(layout, table, output, report, confidence)
        destination.check()
        allow_local_modules(learner)
        result = paper_experiment(learner, seeds, n_jobs=jobs, timeout=timeout, command=context.obj)
        destination.send(result, note)
        exit_if_failed(result)
