"""Several scores of the same rows: each one's value, every pair's difference, and their order."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from rankeval._utils import Ids
from rankeval.exceptions import InputError
from rankeval.inference._bootstrap import Bootstrap
from rankeval.inference._design import Design
from rankeval.inference._grouped import Grouped
from rankeval.inference._jackknife import Jackknife
from rankeval.inference._multiple import correction_notes, holm, pair_table, q_values, standings
from rankeval.inference._per_group import group_intervals
from rankeval.inference._sampling import Sampling
from rankeval.metrics import Measurement, Metric, measure_each

if TYPE_CHECKING:
    import pandas as pd

_GROUP_COLUMNS = ["score", "metric", "group", "value", "n", "reason"]


@dataclass(frozen=True, eq=False)
class Leaderboard:
    """`estimates` has a row a score, in the given order, and `pairs` is `compare_all`'s table."""

    estimates: "pd.DataFrame"
    pairs: "pd.DataFrame"
    _sampling: Sampling

    def bound(self, a: str, b: str | None = None, side: Literal["low", "high"] = "low") -> float:
        """The one-sided confidence bound of a score, or of `a` less `b`; NaN if there is none."""
        sampling = self._sampling
        place, both_sides = sampling.names.index(a), 2 * sampling.design.confidence - 1
        if b is None:
            return sampling.interval(place, both_sides)[side == "high"]
        others = np.array([sampling.names.index(b)])
        return float(sampling.differences(place, others, both_sides)[side][0])

    def groups(self, *, intervals: bool = True) -> "pd.DataFrame":
        """A row for each score and group. One that counts as chance has a value and a reason."""
        import pandas as pd

        sampling, blocks = self._sampling, []
        columns = [*_GROUP_COLUMNS, "low", "high"] if intervals else _GROUP_COLUMNS
        if not isinstance(sampling, Grouped):
            return pd.DataFrame(columns=columns)
        for name, measured, own in zip(
            sampling.names, sampling.measured, sampling.own, strict=True
        ):
            reasons = [own.reasons.get(place) for place in range(len(own.values))]
            ends = group_intervals(measured, own, sampling.design.confidence) if intervals else ()
            found = (sampling.groups.ids, own.values, sampling.rows, reasons, *ends)
            cells = (name, measured.metric.name, *found)
            blocks.append(pd.DataFrame(dict(zip(columns, cells, strict=True))))
        return pd.concat(blocks, ignore_index=True)


def leaderboard(scores: Mapping[str, Measurement], design: Design) -> Leaderboard:
    """Estimate and compare scores of one target, with every p-value corrected for their number."""
    import pandas as pd

    sampling = sampling_of(scores, design)
    metric, confidence = sampling.metric, design.confidence
    findings = pd.DataFrame([sampling.finding(place) for place in range(len(scores))])
    unused = [key for key in findings.columns[10:] if findings[key][0] is None]
    table = findings.drop(columns=unused).astype({"chance": "float64"})
    table.insert(0, "score", list(scores))
    table.insert(1, "metric", metric.name)
    pairs = all_pairs(sampling, len(scores))
    table["p_holm"], table["q_value"] = holm(table["p_value"]), q_values(table["p_value"])
    table = table.join(
        standings(table["value"], pairs, metric.higher_is_better, confidence, unanimous=20)
    )
    table["test"] = table.pop("test")
    notes = correction_notes(table, confidence, "chance", "score")
    for note in (*sampling.notes(), *notes, *correction_notes(pairs, confidence)):
        note.warn()
    return Leaderboard(table, pairs, sampling)


def all_pairs(sampling: Sampling, count: int) -> "pd.DataFrame":
    blocks = [sampling.differences(at, np.arange(at + 1, count)) for at in range(count - 1)]
    return pair_table(sampling.names[:count], blocks)


def sampling_of(scores: Mapping[str, Measurement], design: Design) -> Sampling:
    """Choose how the scores get their uncertainty."""
    first = next(iter(scores.values()))
    if first.target.groups is not None:
        return Grouped(scores, design)
    if design.method == "analytic" and first.method == "bootstrap":
        raise InputError(
            f"{first.metric.name} has no analytic standard error with these options. "
            "Use method='bootstrap'."
        )
    return (Bootstrap if "bootstrap" in (design.method, first.method) else Jackknife)(
        scores, design
    )


def measured_for(
    design: Design,
    metric: Metric,
    y_true: ArrayLike,
    scores: Mapping[str, ArrayLike],
    sample_weight: ArrayLike | None,
    nan_policy: str,
    *,
    within: Ids | None = None,
    cluster: Ids | None = None,
    fold: Ids | None = None,
    within_name: str = "within",
) -> list[Measurement]:
    """Check a call's arguments. Folds are the groups, or else the clusters that hold the groups."""
    design.check(cluster, within, fold)
    names = {"within": within_name}
    if fold is not None and within is None:
        within, names = fold, {"within": "fold"}
    elif fold is not None:
        cluster, names = fold, names | {"cluster": "fold"}
    rows = (y_true, scores, sample_weight, nan_policy)
    return measure_each(metric, *rows, within=within, cluster=cluster, names=names)
