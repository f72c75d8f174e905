"""The view of the paper's experiment: a benchmark whose splits are independent draws."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial

import pandas as pd

from rankeval import harness
from rankeval.report import _formatting as fmt, _plots as plots
from rankeval.report._formatting import Record, records
from rankeval.report._layouts import Table
from rankeval.report._views._base import Picture
from rankeval.report._views._benchmark import BenchmarkView
from rankeval.report._views._study_tables import count, with_count


class PaperView(BenchmarkView):
    unit = "draws"

    def __init__(self, result: "harness.PaperResult", confidence: float) -> None:
        super().__init__(result._run, result.estimates(confidence=confidence), confidence)
        self.result, self.title = result, "The experiment of Clémençon and Achab (2017)"

    def frames(self) -> Mapping[str, Callable[[], pd.DataFrame]]:
        return {"estimates": self.estimates.copy, "folds": self.folds}

    def table(self, name: str) -> list[Table]:
        if name != "estimates":
            return super().table(name)
        found = {(row.learner, row.metric): row for row in records(self.estimates)}
        mains = records(self.standing().table.sort_index())
        columns = [["learner", *self.run.learners]]
        for metric in self.run.metrics:
            rows = [found[main.learner, metric] for main in mains]
            columns.append([metric, *map(self._mean_and_sd, rows, mains)])
            if not all(math.isnan(row.published) for row in rows):
                columns.append(["paper", *map(_published, rows)])
        header, *body = zip(*columns, ["draws", *map(count, mains)], strict=True)
        title = (
            f"Mean (sd) over {self.result.seeds:,} draws of {harness.TRAIN_ROWS} training and "
            f"{harness.TEST_ROWS:,} test rows, beside the published values"
        )
        return [Table(title, header, body, footnote=harness.WHY_TAU_DIFFERS)]

    def _mean_and_sd(self, row: Record, main: Record) -> str:
        if math.isnan(row.value):
            return "undefined"
        # A metric with no upper bound is in the label's units, and may be of any size.
        is_bounded = self.run.metrics[row.metric].high is not None
        spec = ".3f" if is_bounded or 0.01 <= row.value < 1000 else ".2g"
        return with_count(f"{row.value:{spec}} ({fmt.fixed(row.sd, spec)})", row, main.n)

    def findings(self) -> list[str]:
        sentences = self.dataset_findings("paper")
        if rows := records(self.standing().table.dropna(subset=["published", "value"])):
            values = ", ".join(f"{r.name} {r.value:.3f} (published {_published(r)})" for r in rows)
            sentences.append(f"Mean {rows[0].metric} of the paper's own learners: {values}.")
        return sentences

    def pictures(self) -> Iterator[Picture]:
        size = (3.8, plots.rows_height(self.run.learners, plots.LANE_INCHES))
        yield Picture(
            partial(plots.paper_scores, self.result),
            size,
            "Where m(x) oscillates",
            "Four rows in five fall in this window, which squared error cannot see. The scores are "
            "from the first draw, and each curve is stretched to the height of its row.",
        )
        yield Picture(
            partial(plots.paper_scores, self.result, (0, 1)),
            size,
            "The whole of m(x)",
            "At this scale the window is flat, and a regression tree spends its splits elsewhere.",
        )
        yield from self.dataset_pictures("paper")

    def settings(self) -> Mapping[str, object]:
        seeds = f"0 to {self.result.seeds - 1}"
        return {"started": self.run.started, "seeds": seeds, **self.learner_settings()}


def _published(row: Record) -> str:
    return fmt.fixed(row.published, ".5f" if row.published < 0.01 else ".2f")
