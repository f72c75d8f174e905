"""`rankeval score`."""

from typing import Annotated, Any, Literal

import typer

from rankeval.cli import _flags as flags
from rankeval.cli._flags import columns, measuring
from rankeval.cli._output import Output
from rankeval.cli._specs import allow_local_modules
from rankeval.exceptions import collecting


def score(
    context: typer.Context,
    file: Annotated[str, typer.Argument(metavar="FILE", help="A table, or - for standard input.")],
    *,
    label: Annotated[str, columns("COL", "The true values.")],
    scores: Annotated[list[str], columns("COL", "A score. Repeat it to compare.", "--score")],
    lower_is_better: Annotated[
        list[str] | None,
        columns("COL", "The label or a score, if its low values rank first. Repeatable."),
    ] = None,
    positive: flags.Positive = None,
    within: flags.Within = None,
    cluster: Annotated[str | None, columns("COL", "Groups whose rows are not independent.")] = None,
    weight: flags.Weight = None,
    metric: flags.Metrics = None,
    lags: Annotated[str, measuring("N", "Newey-West lags for the mean over groups.")] = "auto",
    min_size: Annotated[int, measuring("N", "Skip groups with fewer rows.")] = 2,
    average: Annotated[str, measuring("equal|size", "How groups count in their mean.")] = "equal",
    resamples: Annotated[int, measuring("N", "Bootstrap samples, for metrics such as mse.")] = 1000,
    seed: Annotated[int, measuring("N", "The seed of the bootstrap.")] = 0,
    table: Annotated[
        Literal["estimates", "differences", "groups"] | None,
        flags.output("NAME", "One table alone: estimates, differences or groups."),
    ] = None,
    destination: Output,
    reading: flags.Reading,
) -> None:
    """Measure the scores in a file against its label, with intervals and paired tests."""
    from rankeval.scoring import score_table

    destination.check(file)
    allow_local_modules(metric)
    grouping: dict[str, Any] = {"min_size": min_size, "average": average}
    grouping["lags"] = int(lags) if lags.removeprefix("-").isdecimal() else lags
    with collecting():  # The result's notes hold them all, in a better order.
        result = score_table(
            file,
            label,
            scores,
            metric or "iauc",
            within=within,
            cluster=cluster,
            weight=weight,
            positive=positive,
            lower_is_better=lower_is_better or (),
            confidence=destination.confidence,
            n_resamples=resamples,
            seed=seed,
            command=context.obj,
            **grouping,
            **flags.given(reading),
        )
    destination.send(result, table)
