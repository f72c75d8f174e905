"""What a benchmark and the paper's experiment share: learners, measured on splits."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from rankeval.harness import BenchmarkResult
from rankeval.report import _cells as cells, _sentences as say
from rankeval.report._view import Table, View


class LearnerView(View):
    unit = "folds"

    def __init__(self, result: Any, run: BenchmarkResult, confidence: float) -> None:
        self.result, self.run, self.confidence = result, run, confidence
        self.estimates: pd.DataFrame = result.estimates(confidence=confidence)
        self.metric = next(iter(run.metrics.values()))

    def standing(self, dataset: str, metric: str | None = None) -> pd.DataFrame:
        """One data set's learners, best first. Those that lack a fold come after the rest."""
        info = self.run.metrics[metric or self.metric.name]
        table = self.estimates
        block = table[(table["dataset"] == dataset) & (table["metric"] == info.name)]
        # The median, because a worker's first fit also loads compiled code.
        folds = self.run.folds[self.run.folds["dataset"] == dataset]
        seconds = block["learner"].map(folds.groupby("learner")["fit_seconds"].median())
        block = block.assign(complete=block["n"] == block["folds"], seconds=seconds)
        ascending = [False, False, not info.higher_is_better]
        return block.sort_values(["best", "complete", "value"], ascending=ascending, kind="stable")

    def dataset_findings(self, dataset: str) -> list[str]:
        block = self.standing(dataset)
        if not block["best"].any():
            return [
                f"No learner has a value of {self.metric.name} on all {self.unit}, so none leads."
            ]
        first, *others = block[block["complete"]].itertuples()
        value, alpha = say.measured(first, self.confidence), 1 - self.confidence
        sentences = [f"{say.named(first.learner)} has {value}."]
        if others:
            second = others[0]
            margin = abs(second.difference)
            close = [row.learner for row in others[1:] if row.p_value >= alpha]
            sentences = [
                say.lead(first.learner, value, second.learner, margin, second.p_value, alpha),
                *say.not_told_apart(first.learner, close),
            ]
        if lacking := block.loc[~block["complete"], "learner"].tolist():
            sentences.append(f"Not ranked, for want of some {self.unit}: {say.joined(lacking)}.")
        return sentences

    def count(self, row: Any) -> str:
        return f"{row.n} of {row.folds}"

    def with_count(self, text: str, row: Any, main: Any) -> str:
        """Flag a mean that rests on other folds than those counted in its row."""
        return text if row.n in (main.n, 0) else f"{text} ({self.count(row)})"

    def folds(self) -> pd.DataFrame:
        folds = self.run.folds.drop(columns="traceback")
        return folds[[*(name for name in folds.columns if name != "error"), "error"]]

    def failures(self) -> Table | None:
        keys = ["dataset", "learner", "status", "error"]
        counts = self.run.failures.groupby(keys, sort=False).size()
        rows = [[*key, f"{count:,}"] for key, count in counts.items()]
        return Table("Failures", [*keys, self.unit], rows, names=4) if rows else None

    def versions(self) -> Mapping[str, str]:
        return self.run.versions

    def learner_settings(self) -> dict[str, str]:
        return {
            f"learner {cells.printable(name)}": info.description
            for name, info in self.run.learners.items()
        }
