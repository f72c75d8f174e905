"""The result of scoring a table."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from rankeval._utils import Array
from rankeval.metrics import Metric


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """The rows that were measured. A high value of `ranked` and of each score ranks first."""

    label: pd.Series
    ranked: Array
    scores: Mapping[str, Array]
    weights: pd.Series | None
    cluster: pd.Series | None


@dataclass(frozen=True, eq=False, repr=False)
class ScoreResult:
    """What `score_table` returns.

    Attributes
    ----------
    differences
        A row per metric and pair of scores: `a`, `b`, `metric`, `difference` (a less b), `low`,
        `high`, `p_value`, `p_holm`, `se`, `value_a`, `value_b` and `n`. Empty for one score.
    groups
        With `within`, a row per metric, score and group: `score`, `metric`, `group`, `value`,
        `n`, and the `reason` where a group has no value. Otherwise empty.
    label, scores, metrics
        What was measured. `metrics` includes `cma` if the labels' ties called for it.
    notes
        Sentences to read before relying on the numbers.
    settings
        The other arguments of the call, with columns named as the table names them.
    command
        The command that made the result, if one was given.
    """

    differences: pd.DataFrame
    groups: pd.DataFrame
    label: str
    scores: tuple[str, ...]
    metrics: tuple[str, ...]
    notes: tuple[str, ...]
    settings: Mapping[str, Any]
    command: str | None
    _estimates: pd.DataFrame
    _rows: ScoredRows
    _metrics: Mapping[str, Metric]

    def estimates(self) -> pd.DataFrame:
        """Each score's value and interval under each metric.

        Returns
        -------
        DataFrame
            A row per metric and score: `score, metric, value, low, high, n`, then `se`, `chance`,
            the `p_value` against chance, `confidence` and `method`. With `within`, `value` is the
            mean over `n_groups` groups, which hold `n` rows, and `n_skipped`, `lags`, `t` and
            `share_above_chance` are there too.
        """
        return self._estimates.copy()

    def __repr__(self) -> str:
        tables = filter(len, [self._estimates.iloc[:, :6], self.differences.iloc[:, :8]])
        number = "{:#.4g}".format
        parts = [table.to_string(index=False, na_rep="-", float_format=number) for table in tables]
        return "\n\n".join([*parts, "\n".join(f"Note: {note}" for note in self.notes)]).rstrip()
