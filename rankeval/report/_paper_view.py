"""The table and the finding of the paper's experiment."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from rankeval.harness import METRICS, TEST_ROWS, TRAIN_ROWS, WHY_TAU_DIFFERS, PaperResult
from rankeval.report import _cells as cells
from rankeval.report._learner_view import LearnerView
from rankeval.report._view import Table


class PaperView(LearnerView):
    title = "The experiment of Clémençon and Achab (2017)"
    unit = "draws"

    def __init__(self, result: PaperResult, confidence: float) -> None:
        super().__init__(result, result._run, confidence)

    def frames(self) -> Mapping[str, Callable[[], pd.DataFrame]]:
        return {"estimates": self.estimates.copy, "folds": self.folds}

    def tables(self) -> Mapping[str, list[Table]]:
        records = {(row.learner, row.metric): row for row in self.estimates.itertuples()}
        rows = []
        for learner in self.run.learners:
            main, row = records[learner, METRICS[0]], [learner]
            for metric in METRICS:
                record = records[learner, metric]
                row.append(self.with_count(_mean_and_spread(record), record, main))
                if metric != "kendall_tau":
                    digits = ".5f" if record.published < 0.01 else ".2f"
                    row.append(cells.fixed(record.published, digits))
            rows.append([*row, self.count(main)])
        header = ["learner", "iauc", "paper", "concordance", "paper", "tau-b", "mse", "paper"]
        title = (
            f"Mean (sd) over {self.result.seeds:,} draws of {TRAIN_ROWS} training and "
            f"{TEST_ROWS:,} test rows, beside the published values"
        )
        return {"estimates": [Table(title, [*header, "draws"], rows, footnote=WHY_TAU_DIFFERS)]}

    def findings(self) -> list[str]:
        ours = self.standing("paper").set_index("learner").dropna(subset=["published", "value"])
        beside = [
            f"{row.Index} {row.value:.3f} (published {row.published:.2f})"
            for row in ours.itertuples()
        ]
        published = [f"Mean iauc of the paper's own learners: {', '.join(beside)}."] * bool(beside)
        return [*self.dataset_findings("paper"), *published]

    def settings(self) -> Mapping[str, Any]:
        seeds = f"0 to {self.result.seeds - 1}"
        return {"started": self.run.started, "seeds": seeds, **self.learner_settings()}


def _mean_and_spread(row: Any) -> str:
    if math.isnan(row.value):
        return "undefined"
    spec = ".2g" if row.metric == "mse" and not 0.01 <= row.value < 1000 else ".3f"
    return f"{row.value:{spec}} ({cells.fixed(row.sd, spec)})"
