"""`score_table`: the scores in a table, measured against its label and against each other."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any

import pandas as pd

from rankeval._utils import as_names, check_choice, quoted
from rankeval.exceptions import TIED_LABELS, InputError, Note, Severity
from rankeval.inference import Average, Design, Lags
from rankeval.metrics import FOR_TIES, Measurement, Metric, MetricSpec, get_metrics, measure_each
from rankeval.scoring import _columns as columns
from rankeval.scoring._measures import DIFFERENCES, GROUPS, Measures
from rankeval.scoring._result import ScoredRows, ScoreResult
from rankeval.tables import LoadedTable, ReadOptions, Source, drop_missing, find_column, load_table


def score_table(
    table: pd.DataFrame | Source,
    label: str,
    scores: str | Sequence[str],
    metrics: MetricSpec | Iterable[MetricSpec] = ("iauc",),
    *,
    within: str | None = None,
    cluster: str | None = None,
    weight: str | None = None,
    positive: object = None,
    lower_is_better: str | Iterable[str] = (),
    lags: Lags = "auto",
    min_size: int = 2,
    average: Average = "equal",
    confidence: float = 0.95,
    n_resamples: int = 1000,
    seed: int = 0,
    command: str | None = None,
    **read_options: Any,
) -> ScoreResult:
    """Measure columns of scores, with intervals and paired differences, all on the same rows.

    Rows that lack any of the named columns are dropped, and counted in `notes`. Where the labels
    are too tied for IAUC, `cma` is added to the metrics.

    Parameters
    ----------
    table : data frame, path or open file
        A file is read as by `read_table`.
    label : str
        The column of labels.
    scores : str or list of str
        The columns of scores.
    metrics : str, Metric or a list of them, default=("iauc",)
        Names or specs, as for `get_metric`. The first is the main one.
    within : str, optional
        A column of groups. Each score is measured inside them and averaged, as by `by_group`.
    cluster : str, optional
        A column whose equal values mark rows that are not independent.
    weight : str, optional
        A column of sample weights.
    positive : object, optional
        The class that should rank first, for a label with two classes.
    lower_is_better : str or list of str, default=()
        The label or scores whose low values rank first. `mse` is unchanged if it names both the
        label and a score, and is refused if it names only one of them.
    lags, min_size, average
        With `within`, as in `by_group`.
    confidence, n_resamples, seed
        As in `estimate`.
    command : str, optional
        How to repeat the call, for the report.
    **read_options
        The keywords of `read_table`, such as ``decimal=","``.

    Returns
    -------
    ScoreResult

    Examples
    --------
    >>> frame = pd.DataFrame({"y": [1, 2, 3, 4, 5], "s": [1, 2, 5, 3, 4]})
    >>> score_table(frame, "y", "s").estimates()[["score", "metric", "value", "n"]]
      score metric  value  n
    0     s   iauc    0.9  5
    """
    if not (asked := as_names(scores)):
        raise InputError("scores is empty. Name at least one.")
    wanted = list(get_metrics(metrics).values())
    design = Design(confidence, "auto", n_resamples, seed, lags, min_size, average)
    design.check(cluster, within)

    roles = {"within": within, "cluster": cluster, "weight": weight}
    loaded = _read(table, label, asked, roles, read_options)
    names = loaded.names
    label, named = names[label], tuple(dict.fromkeys(names[name] for name in asked))
    roles = {role: name if name is None else names[name] for role, name in roles.items()}
    frame, dropped = drop_missing(loaded.frame, names.values())
    given = {role: None if name is None else frame[name] for role, name in roles.items()}
    lower = columns.reversed_columns(lower_is_better, [label, *named])
    for metric in wanted:
        columns.check_scale(metric, label, named, lower, read_options)
    notes = [*loaded.notes, *dropped, *columns.direction_notes(label, named, lower)]
    if given["weight"] is not None:
        notes += columns.weight_notes(given["weight"])
    if given["within"] is not None and lags == "auto" and given["within"].dtype.kind in "iuf":
        template = (
            "{within!r} holds numbers, not dates, so its groups are taken as independent. If it "
            "stands for time, write it as dates or set {@lags}."
        )
        notes.append(Note.info("numbered-groups", template, within=roles["within"]))
    labels = columns.label_column(frame[label], positive, label in lower)
    rows = ScoredRows(
        label=labels,
        ranked=columns.oriented(labels, label in lower),
        scores={name: columns.oriented(frame[name], name in lower) for name in named},
        weights=given["weight"],
        cluster=given["cluster"],
    )

    measures = Measures(design)
    for place, metric in enumerate(wanted):
        measures.add(_measure(metric, frame, rows, given["within"], label in lower))
        if FOR_TIES not in wanted and any(note.code == TIED_LABELS for note in measures.warnings):
            wanted.insert(place + 1, FOR_TIES)
    notes += [*measures.skip_notes(), *measures.warnings]
    for note in notes:
        if note.severity is not Severity.INFO:
            note.warn()

    settings = {**roles, "positive": positive, "lower_is_better": lower, "confidence": confidence}
    if within is None:
        settings |= {"n_resamples": n_resamples, "seed": seed}
    else:
        settings |= {"lags": lags, "min_size": min_size, "average": average}
    return ScoreResult(
        differences=_stacked(measures.differences, DIFFERENCES),
        groups=_stacked(measures.groups, GROUPS),
        label=label,
        scores=named,
        metrics=tuple(metric.name for metric in wanted),
        notes=tuple(notes),
        settings=settings | read_options,
        command=command,
        _estimates=pd.DataFrame(measures.estimates).astype({"chance": "float64"}),
        _rows=rows,
        _metrics={metric.name: metric for metric in wanted},
    )


def _stacked(blocks: list[pd.DataFrame], header: list[str]) -> pd.DataFrame:
    return pd.concat(blocks or [pd.DataFrame(columns=header)], ignore_index=True)


def _read(
    table: pd.DataFrame | Source,
    label: str,
    scores: Sequence[str],
    roles: Mapping[str, str | None],
    options: Mapping[str, Any],
) -> LoadedTable:
    for role, name in {"label": label, **roles}.items():
        if not isinstance(name, str) and (name is not None or role == "label"):
            raise InputError(f"{role} must be the name of a column; got {type(name).__name__}.")
    for keyword in options:
        check_choice("A keyword for reading", keyword, [f.name for f in fields(ReadOptions)])
    if not isinstance(table, pd.DataFrame) and hasattr(table, "to_pandas"):
        table = table.to_pandas()
    if not isinstance(table, pd.DataFrame):
        named = {"weight": roles["weight"], "within": roles["within"], "ids": [roles["cluster"]]}
        return load_table(table, ReadOptions(**options), label=label, scores=scores, **named)
    if options:
        raise InputError(f"{next(iter(options))} applies to a file, but table is a data frame.")
    if not len(table):
        raise InputError("table has no rows.")
    header = [str(name) for name in table.columns]
    asked = [name for name in (label, *scores, *roles.values()) if name is not None]
    places = {name: find_column(name, header) for name in asked}
    frame = pd.DataFrame({header[at]: table.iloc[:, at].array for at in places.values()})
    return LoadedTable(frame, {name: header[at] for name, at in places.items()}, ())


def _measure(
    metric: Metric,
    frame: pd.DataFrame,
    rows: ScoredRows,
    within: pd.Series | None,
    is_reversed: bool,
) -> dict[str, Measurement]:
    # On the label's scale, reversing both sides changes nothing, and dates must still be refused.
    scores = {
        f"The score {name!r}": frame[name] if metric.needs_scale else oriented
        for name, oriented in rows.scores.items()
    }
    try:
        measured = measure_each(
            metric,
            rows.label,
            scores,
            rows.weights,
            within=within,
            cluster=rows.cluster,
            names={"y": f"The label {quoted(rows.label.name)}"},
            reverse=is_reversed and not metric.needs_scale,
        )
    except InputError as error:
        raise InputError.of(
            "{metric} cannot be measured. {error}", metric=metric.name, error=error
        ) from error
    return dict(zip(rows.scores, measured, strict=True))
