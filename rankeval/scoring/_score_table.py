"""`score_table`: the scores in a table, measured against its label and against each other."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any

import pandas as pd

from rankeval._utils import as_names, check_choice, check_confidence, check_count, quoted
from rankeval.exceptions import InputError, warn
from rankeval.inference import Average, Lags, Problem, check_design, pose
from rankeval.metrics import get_metric
from rankeval.scoring import _columns as columns
from rankeval.scoring._measures import DIFFERENCES, GROUPS, Measures
from rankeval.scoring._result import ScoredRows, ScoreResult
from rankeval.tables import ReadOptions, drop_missing, find_column, load_table, option


def score_table(
    table: Any,
    label: str,
    scores: str | Sequence[str],
    metrics: str | Iterable[str] = ("iauc",),
    *,
    within: str | None = None,
    cluster: str | None = None,
    weight: str | None = None,
    positive: Any = None,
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
    table
        A data frame, or a file for `read_table`, whose keywords are accepted too.
    label, scores, within, cluster, weight
        Names of columns. `within` measures inside each group and averages, as `by_group` does
        with `lags`, `min_size` and `average`. `cluster` marks rows that are not independent.
    positive
        The class that should rank first, for a label with two classes.
    lower_is_better
        The label or scores whose low values rank first. `mse` is unchanged if it names both the
        label and a score, and is refused if it names only one of them.
    n_resamples, seed
        For the bootstrap, which serves `mse` and registered metrics.
    command
        How to repeat the call, for the report.

    Examples
    --------
    >>> frame = pd.DataFrame({"y": [1, 2, 3, 4, 5], "s": [1, 2, 5, 3, 4]})
    >>> score_table(frame, "y", "s").estimates()[["score", "metric", "value", "n"]]
      score metric  value  n
    0     s   iauc    0.9  5
    """
    asked, wanted = as_names(scores), list(dict.fromkeys(as_names(metrics)))
    if not asked or not wanted:
        raise InputError(f"{'metrics' if asked else 'scores'} is empty. Name at least one.")
    for metric in wanted:
        get_metric(metric)
    check_confidence(confidence)
    check_design(cluster, within, lags)
    check_count("n_resamples", n_resamples, 2)
    check_count("seed", seed, 0)
    if within is None and (min_size, average) != (2, "equal"):
        raise InputError(
            f"{option('min_size')} and {option('average')} apply to groups, so they need "
            f"{option('within')}."
        )

    roles = {"within": within, "cluster": cluster, "weight": weight}
    frame, names, notes, cautions = _read(table, label, asked, roles, read_options)
    label, named = names[label], tuple(dict.fromkeys(names[name] for name in asked))
    roles = {role: name if name is None else names[name] for role, name in roles.items()}
    frame, dropped = drop_missing(frame, names.values())
    given = {role: None if name is None else frame[name] for role, name in roles.items()}
    lower = columns.reversed_columns(lower_is_better, [label, *named])
    if "mse" in wanted:
        columns.check_measured(read_options)
        columns.check_one_scale(label, named, lower)
    notes += dropped + columns.direction_notes(label, named, lower)
    if given["weight"] is not None:
        notes += columns.weight_notes(given["weight"])
    if given["within"] is not None and lags == "auto" and given["within"].dtype.kind in "iuf":
        notes.append(
            f"{quoted(roles['within'])} holds numbers, not dates, so its groups are taken as "
            f"independent. If it stands for time, write it as dates or set {option('lags')}."
        )
    labels = columns.label_column(frame[label], positive, label in lower)
    rows = ScoredRows(
        label=labels,
        ranked=columns.oriented(labels, label in lower),
        scores={name: columns.oriented(frame[name], name in lower) for name in named},
        weights=given["weight"],
        cluster=given["cluster"],
    )

    measures = Measures(named, confidence)
    for place, metric in enumerate(wanted):
        problem = _pose(metric, frame, rows, given["within"])
        if within is None:
            measures.add_pooled(problem, n_resamples, seed)
        else:
            measures.add_grouped(problem, lags, min_size, average)
        if measures.labels_are_tied and "cma" not in wanted:
            wanted.insert(place + 1, "cma")
    for text in (*cautions, *dropped):
        warn(text)
    for text, category in measures.cautions.items():
        warn(text, category)

    settings = {**roles, "positive": positive, "lower_is_better": lower, "confidence": confidence}
    if within is None:
        settings |= {"n_resamples": n_resamples, "seed": seed}
    else:
        settings |= {"lags": lags, "min_size": min_size, "average": average}
    return ScoreResult(
        differences=pd.DataFrame(measures.differences, columns=DIFFERENCES),
        groups=pd.concat(measures.groups or [pd.DataFrame(columns=GROUPS)], ignore_index=True),
        label=label,
        scores=named,
        metrics=tuple(wanted),
        notes=(*notes, *measures.skip_notes(), *measures.cautions),
        settings=settings | read_options,
        command=command,
        _estimates=pd.DataFrame(measures.estimates).astype({"chance": "float64"}),
        _rows=rows,
    )


def _read(
    table: Any,
    label: str,
    scores: Sequence[str],
    roles: Mapping[str, str | None],
    options: Mapping[str, Any],
) -> tuple[pd.DataFrame, dict[str, str], list[str], Sequence[str]]:
    """The needed columns, their names by how they were asked for, all notes, and the warnings."""
    for role, name in {"label": label, **roles}.items():
        if not isinstance(name, str) and (name is not None or role == "label"):
            raise InputError(f"{role} must be the name of a column; got {type(name).__name__}.")
    for keyword in options:
        check_choice("A keyword for reading", keyword, [f.name for f in fields(ReadOptions)])
    if hasattr(table, "to_pandas"):
        table = table.to_pandas()
    if not isinstance(table, pd.DataFrame):
        loaded = load_table(
            table,
            ReadOptions(**options),
            label=label,
            scores=scores,
            weight=roles["weight"],
            within=roles["within"],
            ids=[roles["cluster"]],
        )
        return loaded.frame, loaded.names, list(loaded.notes), loaded.warnings
    if options:
        raise InputError(f"{next(iter(options))} applies to a file, but table is a data frame.")
    if not len(table):
        raise InputError("table has no rows.")
    header = [str(name) for name in table.columns]
    asked = [name for name in (label, *scores, *roles.values()) if name is not None]
    places = {name: find_column(name, header) for name in asked}
    frame = pd.DataFrame({header[at]: table.iloc[:, at].array for at in places.values()})
    return frame, {name: header[at] for name, at in places.items()}, [], ()


def _pose(metric: str, frame: pd.DataFrame, rows: ScoredRows, within: pd.Series | None) -> Problem:
    label = quoted(rows.label.name)
    if metric == "auc" and (levels := rows.label.nunique()) > 2:
        raise InputError(
            f"auc needs two classes, but the label {label} has {levels:,} different values. "
            "Use iauc, which extends it to any label."
        )
    labels, scores = rows.ranked, rows.scores
    if metric == "mse":
        # As written: reversing both sides changes nothing, and dates must still be refused.
        labels, scores = rows.label, {name: frame[name] for name in scores}
    keyed = {f"The score {name!r}": values for name, values in scores.items()}
    groups = ("cluster", rows.cluster) if within is None else ("within", within)
    try:
        return pose(labels, keyed, metric, {"sample_weight": rows.weights}, groups)
    except InputError as error:
        problem = str(error).replace("y_true", f"The label {label}")
        raise InputError(f"{metric} cannot be measured. {problem}") from error
