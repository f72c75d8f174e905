"""The tables and the finding of a scored table."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from rankeval.exceptions import InputError
from rankeval.report import _cells as cells, _sentences as say
from rankeval.report._view import Table, View
from rankeval.scoring import ScoreResult

# Past this, the groups would push the summary off the screen.
MOST_GROUPS_SHOWN = 30


class ScoreView(View):
    result: ScoreResult

    def __init__(self, result: ScoreResult) -> None:
        self.result = result
        self.confidence = result.settings["confidence"]
        self.title = f"Scores against {say.named(result.label)}"
        self.within = result.settings["within"]
        self.estimates = result.estimates()

    def frames(self) -> Mapping[str, Callable[[], pd.DataFrame]]:
        return {"estimates": self.estimates.copy, "differences": self._pairs, "groups": self._each}

    def _pairs(self) -> pd.DataFrame:
        if len(self.result.scores) < 2:
            raise InputError("The table 'differences' needs two or more scores; there is one.")
        return self.result.differences

    def _each(self) -> pd.DataFrame:
        if self.within is None:
            raise InputError("The table 'groups' needs --within (within=), which was not given.")
        return self.result.groups

    def tables(self) -> Mapping[str, list[Table]]:
        tables = {"estimates": [self._pooled() if self.within is None else self._means()]}
        if len(self.result.scores) > 1:
            tables["differences"] = [self._differences()]
        if self.within is not None and self._group_count <= MOST_GROUPS_SHOWN:
            tables["groups"] = [self._groups()]
        return tables

    @property
    def _group_count(self) -> int:
        return len(self.result.groups) // len(self.estimates)

    def _opening(self, row: Any) -> list[str]:
        return [row.score, row.metric, cells.value_of(row), cells.interval(row.low, row.high)]

    def _pooled(self) -> Table:
        rows = [
            [*self._opening(row), cells.p_value(row.p_value), f"{row.n:,}"]
            for row in self.estimates.itertuples()
        ]
        header = ["score", "metric", "value", self.interval_heading, "p vs chance", "rows"]
        title = f"Label: {self.result.label}"
        if (positive := self.result.settings["positive"]) is not None:
            title += f" (positive: {positive})"
        if (cluster := self.result.settings["cluster"]) is not None:
            title += f", in {self.estimates['n_clusters'].iloc[0]:,} clusters of {cluster}"
        return Table(title, header, rows, names=2)

    def _means(self) -> Table:
        rows = [
            [
                *self._opening(row),
                cells.fixed(row.t, ".2f"),
                cells.p_value(row.p_value),
                cells.fixed(row.share_above_chance, ".1%"),
                f"{row.n_groups:,} of {self._group_count:,}",
                str(row.lags),
                f"{row.n:,}",
            ]
            for row in self.estimates.itertuples()
        ]
        header = ["score", "metric", "mean", self.interval_heading, "t", "p vs chance"]
        header += ["above chance", "groups", "lags", "rows"]
        footnote = ""
        if self._group_count > MOST_GROUPS_SHOWN:
            footnote = "Each group's value is in the table 'groups' (--table groups)."
        title = f"Label: {self.result.label}, within each {self.within}"
        return Table(title, header, rows, names=2, footnote=footnote)

    def _differences(self) -> Table:
        several = len(self.result.scores) > 2
        rows = [
            [
                row.a,
                row.b,
                row.metric,
                cells.number(row.difference, row.high - row.low, sign="+"),
                cells.interval(row.low, row.high, sign="+"),
                cells.p_value(row.p_value),
                *[cells.p_value(row.p_holm)] * several,
            ]
            for row in self.result.differences.itertuples()
        ]
        header = ["a", "b", "metric", "a - b", self.interval_heading, "p", *["Holm p"] * several]
        footnote = "Holm p allows for the number of pairs; the intervals do not." * several
        return Table("Paired differences", header, rows, names=3, footnote=footnote)

    def _groups(self) -> Table:
        groups = self.result.groups
        values = groups["value"].to_numpy().reshape(len(self.estimates), -1).T
        rows = [
            [
                cells.group_name(row.group),
                f"{row.n:,}",
                *("skipped" if math.isnan(value) else cells.number(value) for value in own),
            ]
            for row, own in zip(groups.head(len(values)).itertuples(), values, strict=True)
        ]
        columns = [f"{row.score} ({row.metric})" for row in self.estimates.itertuples()]
        return Table(f"By {self.within}", [self.within, "rows", *columns], rows)

    def standing(self, metric: str | None = None) -> pd.DataFrame:
        """The scores by one metric, best first."""
        info = self.result._metrics[metric or self.result.metrics[0]]
        block = self.estimates[self.estimates["metric"] == info.name]
        return block.sort_values("value", ascending=not info.higher_is_better, kind="stable")

    def findings(self) -> list[str]:
        metric = self.result._metrics[self.result.metrics[0]]
        block = self.standing().dropna(subset="value")
        if block.empty:
            return [f"No score has a value of {metric.name} on these data; the notes say why."]
        if self.within is None:
            return self._lead(block)
        # A score that is silent on its bad days must not lead on the rest.
        most = block["n_groups"].max()
        partial = [
            f"{say.named(row.score)} has a value in only {row.n_groups:,} of {most:,} "
            "groups, so its mean is not comparable."
            for row in block[block["n_groups"] < most].itertuples()
        ]
        return [*self._lead(block[block["n_groups"] == most]), *partial]

    def _lead(self, block: pd.DataFrame) -> list[str]:
        metric = self.result._metrics[self.result.metrics[0]]
        first, *others = block.itertuples()
        value = ("" if self.within is None else "mean ") + say.measured(first, self.confidence)
        chance = self._against_chance(first, metric.higher_is_better)
        if not others:
            return [f"{say.named(first.score)} has {value}{chance and f', which {chance}'}."]

        alpha, direction = 1 - self.confidence, 1 if metric.higher_is_better else -1
        tests = {}
        for pair in self.result.differences.itertuples():
            if pair.metric == metric.name and first.score in (pair.a, pair.b):
                other, sign = (pair.b, 1) if pair.a == first.score else (pair.a, -1)
                tests[other] = (direction * sign * pair.difference, pair.p_holm)
        second = others[0].score
        margin, p = tests[second]
        if margin >= 0:
            opening = say.lead(first.score, value, second, margin, p, alpha)
        else:
            opening = (
                f"{say.named(first.score)} has the best {value}, but is not ahead of "
                f"{say.named(second)} on the groups in which both have a value."
            )
        close = [row.score for row in others[1:] if tests[row.score][1] >= alpha]
        closing = [f"{say.named(first.score)} {chance}."] if chance else []
        return [opening, *say.not_told_apart(first.score, close), *closing]

    def _against_chance(self, row: Any, higher_is_better: bool) -> str:
        if math.isnan(row.p_value):
            return ""
        verdict = "cannot be told from"
        if row.p_value < 1 - self.confidence:
            is_better = (row.value > row.chance) == higher_is_better
            verdict = "is better than" if is_better else "is worse than"
        return f"{verdict} chance ({row.chance:g}; {say.p_is(row.p_value)})"

    def settings(self) -> Mapping[str, Any]:
        result = self.result
        asked = {"label": result.label, "scores": result.scores, "metrics": result.metrics}
        return {**asked, **result.settings}
