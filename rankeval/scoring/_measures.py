"""Every score's value under one metric, and every pair's difference. Each score is ranked once."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

import pandas as pd

from rankeval._utils import counted, listed
from rankeval.exceptions import Note, collecting
from rankeval.inference import (
    Comparison,
    Design,
    PerGroup,
    all_pairs,
    estimate_from,
    summarise,
    warn_of_target,
)
from rankeval.metrics import Measurement

GROUPS = ["score", "metric", "group", "value", "n", "reason"]
DIFFERENCES = [
    *("a", "b", "metric", "difference", "low", "high", "p_value", "p_holm"),
    *("se", "value_a", "value_b", "n"),
]
_SHARED = ("low", "high", "n", "se", "chance", "p_value", "confidence")


@dataclass
class Measures:
    """The tables of a result, which grow by one metric at a time."""

    design: Design
    estimates: list[dict[str, object]] = field(default_factory=list)
    differences: list[pd.DataFrame] = field(default_factory=list)
    groups: list[pd.DataFrame] = field(default_factory=list)
    warnings: list[Note] = field(default_factory=list)
    _skips: dict[str, list[str]] = field(default_factory=dict)

    def add(self, scores: Mapping[str, Measurement]) -> None:
        first, noise = next(iter(scores.values())), {}
        with self._noting(""):
            warn_of_target(first)
        for name, measured in scores.items():
            with self._noting("For {score!r}: ", score=name):
                noise[name] = own = self.design.noise_of(measured)
                if isinstance(own, PerGroup):
                    fields = self._add_groups(name, own)
                else:
                    found = estimate_from(own, self.design.confidence)
                    fields = {key: getattr(found, key) for key in ("value", *_SHARED, "method")}
                    fields |= {"n_clusters": found.n_clusters} if found.n_clusters else {}
            self.estimates.append({"score": name, "metric": first.metric.name, **fields})

        def paired(a: str, b: str) -> Comparison:
            with self._noting("For {score!r} against {other!r}: ", score=a, other=b):
                return self.design.paired(noise[a], noise[b])

        if len(scores) > 1:
            table = all_pairs(list(scores), paired).assign(metric=first.metric.name)
            self.differences.append(table[DIFFERENCES])

    def skip_notes(self) -> Iterator[Note]:
        for what, names in self._skips.items():
            scores = listed(list(dict.fromkeys(names)))
            yield Note.info("skipped-groups", "For {scores}, {what}.", scores=scores, what=what)

    def _add_groups(self, name: str, groups: PerGroup) -> dict[str, object]:
        found = summarise(groups, self.design.lags, self.design.confidence)
        reasons = [groups.reasons.get(place) for place in range(len(groups.values))]
        columns = (name, found.metric, groups.grouping.ids, groups.values, groups.rows, reasons)
        self.groups.append(pd.DataFrame(dict(zip(GROUPS, columns, strict=True))))
        for reason, block in found.skipped.groupby("reason", sort=False):
            ids = listed(block["group"].astype(str).tolist(), 5)
            what = f"skipped {counted(len(block), 'group')} ({reason}): {ids}"
            self._skips.setdefault(what, []).append(name)
        return {
            "value": found.mean,
            **{key: getattr(found, key) for key in _SHARED},
            "method": "newey-west",
            "n_groups": len(found.table),
            "n_skipped": len(found.skipped),
            **{key: getattr(found, key) for key in ("lags", "t", "share_above_chance")},
        }

    @contextmanager
    def _noting(self, opening: str, **fields: str) -> Iterator[None]:
        """Keep each new note, behind the names of the scores that it is about."""
        with collecting() as notes:
            yield
        fresh = (note.after(opening, **fields) for note in notes)
        self.warnings += [note for note in dict.fromkeys(fresh) if note not in self.warnings]
