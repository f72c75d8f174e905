"""The result of scoring a table."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from rankeval._utils import check_choice
from rankeval.metrics import Metric
from rankeval.scoring._requirements import Verdict
from rankeval.scoring._rows import ScoredRows

# Past this many scores, readers get each against the leader instead of all pairs.
MOST_PAIRED = 6


@dataclass(frozen=True, eq=False, repr=False)
class ScoreResult:
    """What `score_table` returns. With several labels, each table gains a last column, `label`.

    Attributes
    ----------
    differences
        A row per metric and pair of scores: `a`, `b`, `metric`, `difference` (a less b), `low`,
        `high`, `p_value`, `p_holm`, `se`, `value_a`, `value_b` and `n`. Empty for one score.
    groups
        With groups or folds, a row per metric, score and group: `score`, `metric`, `group`,
        `value`, `n`, the `reason` where a group has no value of its own, and the value's interval
        from `low` to `high`. Otherwise empty.
    label, scores, metrics
        What was measured; of several labels, the first. `metrics` includes `cma` if the labels'
        ties called for it.
    notes
        Sentences to read before relying on the numbers.
    settings
        The other arguments of the call, with columns named as the table names them.
    command
        The command that made the result, if one was given.
    verdicts
        A `Verdict` for each requirement and label.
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
    _group_values: pd.DataFrame  # `groups` without its intervals
    verdicts: tuple[Verdict, ...] = ()
    _parts: tuple["ScoreResult", ...] = ()

    @property
    def passed(self) -> bool:
        """Whether the data show every requirement."""
        return all(verdict.passed for verdict in self.verdicts)

    @property
    def by_label(self) -> dict[str, "ScoreResult"]:
        """Each label's own result."""
        return {part.label: part for part in self._parts or [self]}

    def estimates(self) -> pd.DataFrame:
        """Each score's value and interval under each metric, in the order of the call.

        Returns
        -------
        DataFrame
            A row per metric and score: `score, metric, value, low, high, n`, then `se`, `chance`,
            the `p_value` against chance, `confidence` and `method`. With groups, `value` is the
            mean over `n_groups` of them, which hold `n` rows, and `n_skipped`, `lags`, `t`,
            `share_above_chance` and `df` are there too. `p_holm` and `q_value` correct `p_value`
            for the number of scores. `best` marks the leader, `tied` those not told from it,
            and `rank` is 1 plus the number of scores that are significantly better. `difference`
            is the score less the leader, from `difference_low` to `difference_high`, and
            `p_leader` is its test, with Holm's correction over all pairs.
        """
        return self._estimates.copy()

    def leaderboard(self, metric: str | None = None) -> pd.DataFrame:
        """The rows of `estimates` for one metric, best first.

        Parameters
        ----------
        metric : str, optional
            One of the result's metrics, by default the first.

        Returns
        -------
        DataFrame
            With several labels, each label's rows in turn.

        Examples
        --------
        >>> import rankeval as rk
        >>> X, y = rk.datasets.diabetes()
        >>> board = rk.score_table(X.assign(y=y), "y", ["age", "bmi", "s5"]).leaderboard()
        >>> board[["score", "rank", "tied"]].values.tolist()
        [['s5', 1, True], ['bmi', 1, True], ['age', 3, False]]
        """
        metric = self.metrics[0] if metric is None else metric
        check_choice("metric", metric, self.metrics)
        table = self._estimates[self._estimates["metric"] == metric]
        ascending = [False, not self._metrics[metric].higher_is_better]
        table = table.sort_values(["best", "value"], ascending=ascending, kind="stable")
        if self._parts:
            table = pd.concat(table[table["label"] == label] for label in self.by_label)
        return table

    def __repr__(self) -> str:
        lines = [
            f"Label: {label}\n" * bool(self._parts) + part._text()
            for label, part in self.by_label.items()
        ]
        remarks = [*map(repr, self.verdicts), *(f"Note: {note}" for note in self.notes)]
        return "\n\n".join([*lines, "\n".join(remarks)]).rstrip()

    def _text(self) -> str:
        board = pd.concat(map(self.leaderboard, self.metrics))
        shown = ["score", "metric", "value", "low", "high", "n", "p_holm"]
        tables = [board[shown + ["rank", "tied"] * (len(self.scores) > 1)]]
        if len(self.scores) > MOST_PAIRED:
            tables[0] = tables[0].assign(difference=board["difference"], p_leader=board["p_leader"])
        elif len(self.differences):
            tables.append(self.differences.iloc[:, :8])
        number = "{:#.4g}".format
        return "\n\n".join(
            t.to_string(index=False, na_rep="-", float_format=number) for t in tables
        )


def _get_groups(result: ScoreResult) -> object:
    if callable(groups := vars(result)["groups"]):
        vars(result)["groups"] = groups()
    return vars(result)["groups"]


# The groups' intervals cost more than all the rest, so that field may be given as a function,
# which is called when the field is first read.
ScoreResult.groups = property(  # type: ignore[assignment]
    _get_groups, lambda result, value: vars(result).update(groups=value)
)
