"""The view of a benchmark."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial

import pandas as pd

from rankeval import harness, inference
from rankeval._utils import check_choice
from rankeval.exceptions import InputError
from rankeval.report import _formatting as fmt, _plots as plots
from rankeval.report._formatting import Record, records
from rankeval.report._layouts import Table, table_of
from rankeval.report._standing import Standing
from rankeval.report._views._base import WIDE, Picture, View

_MOST_DATASETS = 12


class BenchmarkView(View):
    unit = "folds"

    def __init__(
        self, run: "harness.BenchmarkResult", estimates: pd.DataFrame, confidence: float
    ) -> None:
        self.run, self.confidence, self.versions = run, confidence, run.versions
        self.estimates = estimates
        self.records = {(row.dataset, row.learner, row.metric): row for row in records(estimates)}
        self.title = f"Learners on {fmt.joined(list(run.datasets), 3)}"

    def _compare(self) -> "inference.AcrossDatasets":
        return self.run.across(alpha=round(1 - self.confidence, 12))

    @cached_property
    def across(self) -> "inference.AcrossDatasets | None":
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

    def folds(self) -> pd.DataFrame:
        folds = self.run.folds.drop(columns="traceback")
        return folds[[*(name for name in folds.columns if name != "error"), "error"]]

    def standing(self, dataset: str | None = None, metric: str | None = None) -> Standing:
        """Learners that lack a fold come after the rest."""
        metric = next(iter(self.run.metrics)) if metric is None else metric
        check_choice("metric", metric, self.run.metrics)
        if dataset is None and len(self.run.datasets) == 1:
            (dataset,) = self.run.datasets
        check_choice("dataset", dataset, self.run.datasets)
        info, table = self.run.metrics[metric], self.estimates
        table = table[(table["dataset"] == dataset) & (table["metric"] == metric)]
        folds = self.run.folds[self.run.folds["dataset"] == dataset]
        table = table.assign(
            name=table["learner"],
            caption=[with_count(row.learner, row, row.folds) for row in records(table)],
            colour=table["best"].astype(int),
            complete=table["n"] == table["folds"],
            margin=table["difference"].abs(),
            p_holm=table["p_value"],
            # The median, because a worker's first fit also loads compiled code.
            seconds=table["learner"].map(folds.groupby("learner")["fit_seconds"].median()),
        )
        ascending = [False, False, not info.higher_is_better]
        table = table.sort_values(["best", "complete", "value"], ascending=ascending, kind="stable")
        return Standing(table, info, self.confidence)

    def tables(self) -> Mapping[str, list[Table]]:
        tables = {"estimates": [self._dataset(name) for name in self.run.datasets]}
        if self.across is not None:
            tables["ranks"] = [self._ranks(self.across)]
        return tables

    def _dataset(self, name: str) -> Table:
        info, tuning = self.run.datasets[name], bool(self.run.settings["tune"])
        main, *others = self.run.metrics
        rows = []
        for row in records(self.standing(name).table):
            entries = {"learner": row.learner, main: fmt.value_of(row)}
            entries[fmt.interval_heading(self.confidence)] = fmt.interval(row.low, row.high)
            for other in (self.records[name, row.learner, metric] for metric in others):
                entries[other.metric] = with_count(fmt.value_of(other), other, row.n, 0)
            entries["vs best"] = "best" if row.best else fmt.difference_of(row)
            entries |= {"Holm p": fmt.p_value(row.p_value), "folds": count(row)}
            entries["fit (s)"] = fmt.fixed(row.seconds, ".3f")
            rows.append(
                entries | ({"tuning": "tuned" if row.tuned else "untuned"} if tuning else {})
            )
        title = f"{name}: {info.rows:,} rows, {info.scheme}"
        if "within" in info.roles:
            title += f", within each {info.roles['within'] or 'group'}"
        if info.lower_is_better:
            title += ", low labels first"
        footnote = "One split gives no interval and no test." * (info.splits == 1)
        return table_of(title, rows, 1, footnote)

    def _ranks(self, across: "inference.AcrossDatasets") -> Table:
        rows = [
            [row.learner, f"{row.mean_rank:.2f}"]
            + [str(count) for count in (row.wins, row.ties, row.losses, row.incomplete)]
            for row in records(across.table)
        ]
        remarks = []
        if not math.isnan(across.friedman_p_value):
            remarks.append(f"Friedman's test: {fmt.p_is(across.friedman_p_value)}.")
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
            f"On {fmt.named(name)}: {' '.join(self.dataset_findings(name))}"
            for name in self.run.datasets
        ]
        return each if self.across is None else [self._overall(self.across), *each]

    def dataset_findings(self, dataset: str) -> list[str]:
        standing = self.standing(dataset)
        rows, metric = records(standing.table), standing.metric.name
        if not rows[0].best:
            return [f"No learner has a value of {metric} on all {self.unit}, so none leads."]
        first, *others = (row for row in rows if row.complete)
        value = standing.measured(first)
        sentences = [f"{fmt.named(first.name)} has {value}."]
        if others:
            sentences = standing.lead(value, first, *others)
        if lacking := [row.name for row in rows if not row.complete]:
            sentences.append(f"Not ranked, for want of some {self.unit}: {fmt.joined(lacking)}.")
        return sentences

    def _overall(self, across: "inference.AcrossDatasets") -> str:
        first, second = records(across.table.head(2))
        scope = f"Over {len(across.ranks)} data sets"
        if first.mean_rank == second.mean_rank:
            tied = across.table.loc[across.table["mean_rank"] == first.mean_rank, "learner"]
            return (
                f"{scope}, {fmt.joined(tied.tolist())} share the best mean rank by "
                f"{across.metric}, {first.mean_rank:.2f}."
            )
        p = across.pairs["p_value"].iloc[0]
        verdict = "and the data can" if p < across.alpha else "but these data sets cannot"
        return (
            f"{scope}, {fmt.named(first.learner)} has the best mean rank by {across.metric}, "
            f"{first.mean_rank:.2f} against {second.mean_rank:.2f} for "
            f"{fmt.named(second.learner)}, {verdict} tell them apart ({fmt.p_is(p)})."
        )

    def pictures(self) -> Iterator[Picture]:
        if self.across is not None:
            few = " With fewer than six data sets, no pair can be told apart at 0.05."
            yield Picture(
                partial(plots.critical_difference, self.across),
                (3.4, plots.rows_height(self.run.learners)),
                "Critical differences",
                "Pairs are tested by Wilcoxon's signed ranks, with Holm's correction."
                + few * (len(self.across.ranks) < 6),
            )
        names = list(self.run.datasets)
        cut = f" Only the first {_MOST_DATASETS} of the {len(names)} data sets are drawn."
        for place, name in enumerate(names[:_MOST_DATASETS]):
            remark = cut * (place == 0 and len(names) > _MOST_DATASETS)
            yield from self.dataset_pictures(name, f" on {fmt.named(name)}", remark)

    def dataset_pictures(
        self, dataset: str, where: str = "", remark: str = ""
    ) -> Iterator[Picture]:
        standing = self.standing(dataset)
        yield Picture(
            partial(plots.intervals, standing),
            (3.4, plots.rows_height(standing.table["caption"])),
            f"Means and intervals{where}",
            f"The diamond leads. A hollow dot lacks some {self.unit}. Intervals may overlap where "
            f"the paired test still tells two learners apart.{remark}",
        )
        if standing.table["value"].notna().sum() > 1:
            yield Picture(
                partial(plots.accuracy_against_time, standing),
                WIDE,
                f"Accuracy against time{where}",
                "The line is the best value to be had in that time. Tuning is not counted.",
            )

    def failures(self) -> Table | None:
        keys = ["dataset", "learner", "status", "error"]
        counts = self.run.failures.groupby(keys, sort=False, as_index=False).size()
        rows = [[*key, f"{size:,}"] for *key, size in counts.itertuples(index=False)]
        return Table("Failures", [*keys, self.unit], rows, names=4) if rows else None

    def settings(self) -> Mapping[str, object]:
        settings = {"started": self.run.started, "metrics": tuple(self.run.metrics)}
        for name, info in self.run.datasets.items():
            roles = {"label": info.label, **info.roles}
            parts = [f"{role} {column}" for role, column in roles.items() if column is not None]
            features = fmt.joined(info.features, 50)
            settings[f"data set {name}"] = "; ".join([info.scheme, *parts, f"features {features}"])
        return {**settings, **self.run.settings, **self.learner_settings()}

    def learner_settings(self) -> dict[str, str]:
        return {f"learner {name}": info.description for name, info in self.run.learners.items()}


def count(row: Record) -> str:
    return f"{row.n} of {row.folds}"


def with_count(text: str, row: Record, *expected: int) -> str:
    """Flag a mean that rests on another number of folds than the reader would assume."""
    return text if row.n in expected else f"{text} ({count(row)})"
