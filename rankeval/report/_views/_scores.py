"""The view of a scored table."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import pandas as pd

from rankeval._utils import check_choice
from rankeval.exceptions import InputError
from rankeval.metrics import reversed_order
from rankeval.report import _formatting as fmt, _plots as plots
from rankeval.report._formatting import Record, records
from rankeval.report._layouts import Table, table_of
from rankeval.report._standing import Standing
from rankeval.report._views._base import SQUARE, WIDE, Picture, View
from rankeval.scoring import ScoreResult

# Past this, the groups would push the summary off the screen.
MOST_GROUPS_SHOWN = 30
# The bands' cost is rows × scores × resamples, held to this by drawing fewer resamples.
_BAND_WORK = 20_000_000
_MOST_RESAMPLES, _FEWEST_RESAMPLES, _MOST_BANDS = 200, 40, 7


class ScoreView(View):
    def __init__(self, result: ScoreResult) -> None:
        self.result, self.estimates = result, result.estimates()
        self.confidence, self.within = result.settings["confidence"], result.settings["within"]
        self.title = f"Scores against {fmt.named(result.label)}"
        self.group_count = len(result.groups) // len(self.estimates)

    def frames(self) -> Mapping[str, Callable[[], pd.DataFrame]]:
        return {"estimates": self.estimates.copy, "differences": self._pairs, "groups": self._each}

    def _pairs(self) -> pd.DataFrame:
        if len(self.result.scores) < 2:
            raise InputError("The table 'differences' needs two or more scores; there is one.")
        return self.result.differences

    def _each(self) -> pd.DataFrame:
        if self.within is None:
            raise InputError.of("The table 'groups' needs {@within}, which was not given.")
        return self.result.groups

    def tables(self) -> Mapping[str, list[Table]]:
        tables = {"estimates": [self._estimates()]}
        if len(self.result.scores) > 1:
            tables["differences"] = [self._differences()]
        if self.within is not None and self.group_count <= MOST_GROUPS_SHOWN:
            tables["groups"] = [self._groups()]
        return tables

    def _estimates(self) -> Table:
        title, footnote = f"Label: {self.result.label}", ""
        if self.within is not None:
            title += f", within each {self.within}"
        elif (positive := self.result.settings["positive"]) is not None:
            title += f" (positive: {positive})"
        if (cluster := self.result.settings["cluster"]) is not None:
            title += f", in {self.estimates['n_clusters'].iloc[0]:,} clusters of {cluster}"
        if self.group_count > MOST_GROUPS_SHOWN:
            footnote = "Each group's value is in the table 'groups' (--table groups)."
        return table_of(title, list(map(self._estimate, records(self.estimates))), 2, footnote)

    def _estimate(self, row: Record) -> dict[str, str]:
        entries = {"score": row.score, "metric": row.metric}
        entries["value" if self.within is None else "mean"] = fmt.value_of(row)
        entries[fmt.interval_heading(self.confidence)] = fmt.interval(row.low, row.high)
        if self.within is not None:
            entries["t"] = fmt.fixed(row.t, ".2f")
        entries["p vs chance"] = fmt.p_value(row.p_value)
        if self.within is not None:
            entries["above chance"] = fmt.fixed(row.share_above_chance, ".1%")
            entries["groups"] = f"{row.n_groups:,} of {self.group_count:,}"
            entries["lags"] = str(row.lags)
        return entries | {"rows": f"{row.n:,}"}

    def _differences(self) -> Table:
        rows, footnote, interval = [], "", fmt.interval_heading(self.confidence)
        for row in records(self.result.differences):
            entries = {"a": row.a, "b": row.b, "metric": row.metric}
            entries["a - b"] = fmt.difference_of(row)
            entries[interval] = fmt.interval(row.low, row.high, sign="+")
            entries["p"] = fmt.p_value(row.p_value)
            if len(self.result.scores) > 2:
                entries["Holm p"] = fmt.p_value(row.p_holm)
                footnote = "Holm p allows for the number of pairs; the intervals do not."
            rows.append(entries)
        return table_of("Paired differences", rows, 3, footnote)

    def _groups(self) -> Table:
        groups = self.result.groups
        values = groups["value"].to_numpy().reshape(len(self.estimates), -1).T
        entries = [["skipped" if math.isnan(v) else fmt.number(v) for v in own] for own in values]
        firsts = zip(records(groups.head(self.group_count)), entries, strict=True)
        rows = [[fmt.group_name(row.group), f"{row.n:,}", *own] for row, own in firsts]
        columns = [f"{row.score} ({row.metric})" for row in records(self.estimates)]
        return Table(f"By {self.within}", [self.within, "rows", *columns], rows)

    def standing(self, dataset: str | None = None, metric: str | None = None) -> Standing:
        metric = self.result.metrics[0] if metric is None else metric
        check_choice("metric", metric, self.result.metrics)
        if dataset is not None:
            raise InputError(f"dataset={dataset!r} applies to a benchmark, not to scores.")
        info, table = self.result._metrics[metric], self.estimates
        table = table[table["metric"] == metric].rename(columns={"score": "name"})
        # Each score keeps the colour of its curves.
        table = table.assign(caption=table["name"], colour=range(len(table)), complete=True)
        table = table.sort_values("value", ascending=not info.higher_is_better, kind="stable")
        return Standing(table.assign(best=table.index == table.index[0]), info, self.confidence)

    def findings(self) -> list[str]:
        standing = self.standing()
        rows, metric = records(standing.table.dropna(subset="value")), standing.metric.name
        if not rows:
            return [f"No score has a value of {metric} on these data; the notes say why."]
        if self.within is None:
            return self._lead(standing, *rows)
        # A score that is silent on its bad days must not lead on the rest.
        most = max(row.n_groups for row in rows)
        lacking = [
            f"{fmt.named(row.name)} has a value in only {row.n_groups:,} of {most:,} "
            "groups, so its mean is not comparable."
            for row in rows
            if row.n_groups < most
        ]
        return [*self._lead(standing, *(row for row in rows if row.n_groups == most)), *lacking]

    def _lead(self, standing: Standing, first: Record, *others: Record) -> list[str]:
        value = ("" if self.within is None else "mean ") + standing.measured(first)
        higher_is_better = standing.metric.higher_is_better
        chance = self._against_chance(first, higher_is_better)
        if not others:
            return [f"{fmt.named(first.name)} has {value}{chance and f', which {chance}'}."]
        pairs = {(p.metric, frozenset([p.a, p.b])): p for p in records(self.result.differences)}
        for row in others:
            pair = pairs[first.metric, frozenset([first.name, row.name])]
            sign = 1 if (pair.a == first.name) == higher_is_better else -1
            row.margin, row.p_holm = sign * pair.difference, pair.p_holm
        closing = [f"{fmt.named(first.name)} {chance}."] if chance else []
        return [*standing.lead(value, first, *others), *closing]

    def _against_chance(self, row: Record, higher_is_better: bool) -> str:
        if math.isnan(row.p_value):
            return ""
        verdict = "cannot be told from"
        if row.p_value < 1 - self.confidence:
            is_better = (row.value > row.chance) == higher_is_better
            verdict = "is better than" if is_better else "is worse than"
        return f"{verdict} chance ({row.chance:g}; {fmt.p_is(row.p_value)})"

    def pictures(self) -> Iterator[Picture]:
        result, rows, standing = self.result, self.result._rows, self.standing()
        if len(result.scores) > 1:
            yield Picture(
                partial(plots.intervals, standing),
                (3.8, plots.rows_height(result.scores)),
                "Values and intervals",
                "Intervals may overlap where the paired test still tells two scores apart.",
            )
        if self.within is not None:
            # Curves of the pooled rows would compare rows that the table never does.
            caption = "A dotted line marks chance. Skipped groups are left blank."
            yield Picture(partial(plots.group_values, result), WIDE, f"By {self.within}", caption)
            return
        bands, about_bands = _bands(len(rows.ranked), len(rows.scores), self.confidence)
        options = {"cluster": rows.cluster, "sample_weight": rows.weights, **bands}
        low, high = rows.ranked.min(), rows.ranked.max()
        if ((rows.ranked == low) | (rows.ranked == high)).all():
            draw = partial(plots.roc, rows.ranked, rows.scores, **options)
            yield Picture(draw, SQUARE, "ROC curves", f"The diagonal is chance. {about_bands}")
            return
        draw = partial(plots.iroc, rows.ranked, rows.scores, **options)
        caption = "The mean of the ROC curves at every level of the label; its area is IAUC."
        yield Picture(draw, SQUARE, "IROC curves", f"{caption} {about_bands}")
        leader = standing.table["name"].iloc[0]
        yield Picture(
            partial(plots.level_rocs, rows.ranked, rows.scores[leader], sample_weight=rows.weights),
            SQUARE,
            f"{fmt.named(leader)} at several levels",
            "Each thin curve separates the rows that should rank first from the rest.",
        )
        scores = rows.scores
        if result.label in result.settings["lower_is_better"]:
            # The axis shows the label as written. Reversing both sides leaves each AUC as it is.
            scores = {name: reversed_order(values) for name, values in scores.items()}
        yield Picture(
            partial(plots.auc_profile, rows.label, scores, sample_weight=rows.weights),
            WIDE,
            f"AUC along {fmt.named(result.label)}",
            "How well each score separates the rows on either side of a level. The two ends rest "
            "on few rows, and are noisy.",
        )

    def settings(self) -> Mapping[str, object]:
        result = self.result
        asked = {"label": result.label, "scores": result.scores, "metrics": result.metrics}
        return {**asked, **result.settings}


def _bands(rows: int, scores: int, confidence: float) -> tuple[dict[str, Any], str]:
    resamples = min(_MOST_RESAMPLES, _BAND_WORK // (rows * scores))
    if scores > _MOST_BANDS:
        return {"bands": False}, "Bands are left out, since so many would hide the curves."
    if resamples < _FEWEST_RESAMPLES:
        return {"bands": False}, "Bands are left out, to keep the report on so large a table quick."
    intervals = f"{fmt.interval_heading(confidence)}s"
    caption = f"Bands are pointwise {intervals} from {resamples} bootstrap samples"
    if resamples < _MOST_RESAMPLES:
        caption += f", fewer than the usual {_MOST_RESAMPLES} because the table is large"
    return {"n_resamples": resamples, "confidence": confidence}, f"{caption}."
