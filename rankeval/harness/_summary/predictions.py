"""The held-out scores as one table, and a metric inside each of their groups."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from rankeval._utils import Array
from rankeval.exceptions import collecting
from rankeval.harness._records import DatasetInfo, HeldOut, Outcome
from rankeval.inference import values_by_group
from rankeval.metrics import Censored, Metric, Target, reversed_order

# The fits that gave scores, by their positions in the table of folds.
Scored = Mapping[int, tuple[HeldOut, Outcome]]
_GROUP_KEYS = ["dataset", "learner", "group"]


def prediction_table(folds: pd.DataFrame, scored: Scored) -> pd.DataFrame:
    """`BenchmarkResult.predictions`."""
    parts = [(test.rows, test.labels, outcome.scores) for test, outcome in scored.values()]
    owners = np.repeat(np.array(list(scored), np.intp), [len(rows) for rows, _, _ in parts])
    table = folds[["dataset", "learner", "split"]].take(owners).reset_index(drop=True)
    for i, name in enumerate(("row", "label", "score")):
        table[name] = np.concatenate([part[i] for part in parts] or [np.empty(0)])
    roles = [test.roles.reindex(range(len(test.rows))) for test, _ in scored.values()]
    if len({tuple(part.dtypes.items()) for part in roles}) > 1:
        # Beside the gaps or floats of another data set, whole-number ids would become floats.
        roles = [
            part.astype(dict.fromkeys(part.select_dtypes("integer"), object)) for part in roles
        ]
    return table.join(pd.concat(roles, ignore_index=True)) if roles else table


def group_table(
    folds: pd.DataFrame, scored: Scored, metric: Metric | None, datasets: Mapping[str, DatasetInfo]
) -> pd.DataFrame:
    """`BenchmarkResult.group_values`. It is empty without a metric or without groups."""
    blocks = []
    for place, (test, outcome) in scored.items():
        if metric is not None and "group" in test.roles:
            dataset, learner = folds[["dataset", "learner"]].iloc[place]
            target = _target(test, datasets[dataset].lower_is_better)
            block = _groups(metric, target, outcome.scores_for(metric.needs_scale))
            blocks.append(block.assign(dataset=dataset, learner=learner))
    if not blocks:
        return pd.DataFrame(columns=[*_GROUP_KEYS, "value", "n"])
    groups = pd.concat(blocks).groupby(_GROUP_KEYS, sort=False, observed=True)
    table = groups.agg(value=("value", "mean"), n=("n", "mean")).reset_index()
    return table.assign(n=table["n"].round().astype(np.int64))


def _target(test: HeldOut, is_reversed: bool) -> Target:
    roles = test.roles
    y = Censored(test.labels, relation=roles["relation"]) if "relation" in roles else test.labels
    target = Target.of(y, roles.get("weight"), roles["group"], censored=True)
    if not is_reversed:
        return target
    # The labels were kept turned round, but gains and levels go by the labels as they were written.
    return replace(target, given=reversed_order(target.labels), is_reversed=True)


def _groups(metric: Metric, target: Target, scores: Array) -> pd.DataFrame:
    assert target.groups is not None
    with collecting():  # The folds have told of these groups already.
        values = values_by_group(metric, target, scores)
    return pd.DataFrame({"group": target.groups.ids, "value": values, "n": target.groups.sizes()})
