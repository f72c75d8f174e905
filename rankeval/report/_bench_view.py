"""The tables and the finding of a benchmark."""

import math
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import pandas as pd

from rankeval.exceptions import InputError
from rankeval.harness import BenchmarkResult
from rankeval.inference import AcrossDatasets
from rankeval.report import _cells as cells, _sentences as say
from rankeval.report._learner_view import LearnerView
from rankeval.report._view import Table


class BenchView(LearnerView):
    def __init__(self, result: BenchmarkResult, confidence: float) -> None:
        super().__init__(result, result, confidence)
        self.title = f"Learners on {say.joined(list(result.datasets), 3)}"

    def _compare(self) -> AcrossDatasets:
        return self.run.across(alpha=round(1 - self.confidence, 12))

    @cached_property
    def across(self) -> AcrossDatasets | None:
        try:
            return self._compare()
        except InputError:
            return None

    def frames(self) -> Mapping[str, Callable[[], pd.DataFrame]]:
        return {
            "estimates": self.estimates.copy,
            "folds": self.folds,
            "predictions": lambda: self.run.predictions,
            "ranks": lambda: self._compare().table,
            "pairs": lambda: self._compare().pairs,
        }

    def tables(self) -> Mapping[str, list[Table]]:
        tables = {"estimates": [self._dataset(name) for name in self.run.datasets]}
        if self.across is not None:
            tables["ranks"] = [self._ranks(self.across)]
        return tables

    def _dataset(self, name: str) -> Table:
        info, tuning = self.run.datasets[name], bool(self.run.settings["tune"])
        main, *others = self.run.metrics
        own = self.estimates[self.estimates["dataset"] == name]
        records = {(row.learner, row.metric): row for row in own.itertuples()}
        rows = []
        for row in self.standing(name).itertuples():
            more = [records[row.learner, metric] for metric in others]
            difference = cells.ABSENT
            if not math.isnan(row.difference):
                difference = cells.number(row.difference, row.high - row.low, sign="+")
            rows.append(
                [
                    row.learner,
                    cells.value_of(row),
                    cells.interval(row.low, row.high),
                    *(self.with_count(cells.value_of(other), other, row) for other in more),
                    "best" if row.best else difference,
                    cells.p_value(row.p_value),
                    self.count(row),
                    cells.fixed(row.seconds, ".3f"),
                    *["tuned" if row.tuned else "untuned"] * tuning,
                ]
            )
        header = ["learner", main, self.interval_heading, *others, "vs best", "Holm p", "folds"]
        title = f"{name}: {info.rows:,} rows, {info.scheme}"
        if "within" in info.roles:
            title += f", within each {info.roles['within'] or 'group'}"
        if info.lower_is_better:
            title += ", low labels first"
        footnote = "One split gives no interval and no test." * (info.splits == 1)
        return Table(title, [*header, "fit (s)", *["tuning"] * tuning], rows, footnote=footnote)

    def _ranks(self, across: AcrossDatasets) -> Table:
        rows = [
            [row.learner, f"{row.mean_rank:.2f}"]
            + [str(count) for count in (row.wins, row.ties, row.losses, row.incomplete)]
            for row in across.table.itertuples()
        ]
        remarks = []
        if not math.isnan(across.friedman_p_value):
            remarks.append(f"Friedman's test: {say.p_is(across.friedman_p_value)}.")
        apart = int((across.pairs["p_value"] < across.alpha).sum())
        remarks.append(
            f"Wilcoxon's test with Holm's correction tells apart {apart} of {len(across.pairs)} "
            "pairs."
        )
        if across.left_out:
            remarks.append(f"Left out, as no learner has every fold: {', '.join(across.left_out)}.")
        title = f"Ranks by {across.metric} over {len(across.ranks)} data sets"
        header = ["learner", "mean rank", "wins", "ties", "losses", "incomplete"]
        return Table(title, header, rows, footnote=" ".join(remarks))

    def findings(self) -> list[str]:
        if len(self.run.datasets) == 1:
            return self.dataset_findings(next(iter(self.run.datasets)))
        each = [
            f"On {say.named(name)}: {' '.join(self.dataset_findings(name))}"
            for name in self.run.datasets
        ]
        return each if self.across is None else [self._overall(self.across), *each]

    def _overall(self, across: AcrossDatasets) -> str:
        first, second = across.table.head(2).itertuples()
        scope = f"Over {len(across.ranks)} data sets"
        if first.mean_rank == second.mean_rank:
            tied = across.table.loc[across.table["mean_rank"] == first.mean_rank, "learner"]
            return (
                f"{scope}, {say.joined(tied.tolist())} share the best mean rank by "
                f"{across.metric}, {first.mean_rank:.2f}."
            )
        p = across.pairs["p_value"].iloc[0]
        verdict = "and the data can" if p < across.alpha else "but these data sets cannot"
        return (
            f"{scope}, {say.named(first.learner)} has the best mean rank by {across.metric}, "
            f"{first.mean_rank:.2f} against {second.mean_rank:.2f} for "
            f"{say.named(second.learner)}, {verdict} tell them apart ({say.p_is(p)})."
        )

    def settings(self) -> Mapping[str, Any]:
        settings = {"started": self.run.started, "metrics": tuple(self.run.metrics)}
        for name, info in self.run.datasets.items():
            roles = {"label": info.label, **info.roles}
            parts = [f"{role} {column}" for role, column in roles.items() if column is not None]
            features = say.joined(info.features, 50)
            settings[f"data set {name}"] = "; ".join([info.scheme, *parts, f"features {features}"])
        return {**settings, **self.run.settings, **self.learner_settings()}
