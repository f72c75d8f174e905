"""Every score's value under one metric, and every pair's difference. Each score is ranked once."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from rankeval._utils import counted, listed, quoted
from rankeval.exceptions import TiedLabelsWarning
from rankeval.inference import (
    Average,
    GroupResult,
    Lags,
    Pairing,
    Problem,
    all_pairs,
    estimate_from,
    grouped_pairing,
    per_group,
    pooled_pairing,
    spreads,
    summarise,
)

GROUPS = ["score", "metric", "group", "value", "n", "reason"]
DIFFERENCES = [
    *("a", "b", "metric", "difference", "low", "high", "p_value", "p_holm"),
    *("se", "value_a", "value_b", "n"),
]


@dataclass
class Measures:
    """The tables of a result, which grow by one metric at a time."""

    names: Sequence[str]
    confidence: float
    estimates: list[dict[str, Any]] = field(default_factory=list)
    differences: list[dict[str, Any]] = field(default_factory=list)
    groups: list[pd.DataFrame] = field(default_factory=list)
    cautions: dict[str, type[Warning]] = field(default_factory=dict)
    skips: dict[str, list[str]] = field(default_factory=dict)

    def add_pooled(self, problem: Problem, n_resamples: int, seed: int) -> None:
        found = []
        for name, alone in self._each(problem):
            with self._noting(quoted(name)):
                # One seed draws the same bootstrap samples for every score, so they stay paired.
                found += spreads(alone, "auto", n_resamples, seed)
                estimate = estimate_from(alone, found[-1], self.confidence)
            self._add_estimate(name, estimate.value, estimate, method=estimate.method)
            if estimate.n_clusters is not None:
                self.estimates[-1]["n_clusters"] = estimate.n_clusters
        self._add_pairs(problem, pooled_pairing(problem, found, self.confidence))

    def add_grouped(self, problem: Problem, lags: Lags, min_size: int, average: Average) -> None:
        found = []
        for name, alone in self._each(problem):
            with self._noting(quoted(name)):
                found += per_group(alone, min_size, average)
                result = summarise(alone, found[-1], lags, self.confidence)
            self._add_estimate(
                name,
                result.mean,
                result,
                method="newey-west",
                n_groups=len(result.table),
                n_skipped=len(result.skipped),
                lags=result.lags,
                t=result.t,
                share_above_chance=result.share_above_chance,
            )
            last = found[-1]
            reasons = [last.reasons.get(place) for place in range(len(last.values))]
            cells = (name, result.metric, last.grouping.ids, last.values, last.rows, reasons)
            self.groups.append(pd.DataFrame(dict(zip(GROUPS, cells, strict=True))))
            self._add_skips(name, result)
        self._add_pairs(problem, grouped_pairing(problem, found, lags, self.confidence))

    @property
    def labels_are_tied(self) -> bool:
        return TiedLabelsWarning in self.cautions.values()

    def skip_notes(self) -> list[str]:
        return [
            f"For {listed(list(dict.fromkeys(names)))}, {text}"
            for text, names in self.skips.items()
        ]

    def _each(self, problem: Problem) -> Iterator[tuple[str, Problem]]:
        for name, score in zip(self.names, problem.scores, strict=True):
            yield name, replace(problem, scores=[score])

    def _add_estimate(self, name: str, value: float, result: Any, **more: Any) -> None:
        fields = ("low", "high", "n", "se", "chance", "p_value", "confidence")
        record = {"score": name, "metric": result.metric, "value": value}
        self.estimates.append(record | {key: getattr(result, key) for key in fields} | more)

    def _add_skips(self, name: str, result: GroupResult) -> None:
        for reason, block in result.skipped.groupby("reason", sort=False):
            ids = listed(block["group"].astype(str).tolist(), 5)
            text = f"skipped {counted(len(block), 'group')} ({reason}): {ids}."
            self.skips.setdefault(text, []).append(name)

    def _add_pairs(self, problem: Problem, pairing: Pairing) -> None:
        def pair(a: int, b: int) -> Any:
            with self._noting(f"{quoted(self.names[a])} against {quoted(self.names[b])}"):
                return pairing(a, b)

        if len(self.names) > 1:
            table = all_pairs(self.names, pair).assign(metric=problem.metric.name)
            self.differences += table.to_dict("records")

    @contextmanager
    def _noting(self, subject: str) -> Iterator[None]:
        """Keep the warnings, each with the score that it is about."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            yield
        for item in caught:
            about = "" if item.category is TiedLabelsWarning else f"For {subject}: "
            self.cautions.setdefault(f"{about}{item.message}", item.category)
