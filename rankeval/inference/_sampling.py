"""What every way of finding the sampling noise of some scores has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from rankeval._utils import Array, Floats, listed
from rankeval.exceptions import InputError, Note, Severity, collecting
from rankeval.inference._design import Design
from rankeval.inference._intervals import ZERO, Tests, effective_count
from rankeval.metrics import Measurement, Target, rank, rescaled, sum_by


class Finding(NamedTuple):
    """One score's value, with the fields of `Estimate` and `GroupResult`, in a table's order."""

    value: float
    low: float
    high: float
    n: int
    se: float
    chance: float | None
    p_value: float
    confidence: float
    method: str
    test: str
    n_clusters: int | None = None
    n_groups: int | None = None
    n_skipped: int | None = None
    lags: int | None = None
    t: float | None = None
    share_above_chance: float | None = None
    df: float | None = None


class Sampling(ABC):
    """Some scores of one target, under one metric. A score is known by its place among them.

    Notes are kept until they are asked for, so that one which holds for many scores is given once.
    """

    method: str
    n_clusters: int | None = None

    def __init__(self, scores: Mapping[str, Measurement], design: Design) -> None:
        self.names, self.measured, self.design = list(scores), list(scores.values()), design
        self.metric, self.target = self.measured[0].metric, self.measured[0].target
        self._notes: dict[Note, list[int]] = {}
        self._flat_pairs: list[str] = []
        with self.about():
            self.measured[0].warn_of_labels()

    @abstractmethod
    def interval(self, place: int, confidence: float) -> tuple[float, float]:
        """The interval of one score's value."""

    @abstractmethod
    def gaps(self, place: int, others: Array, confidence: float) -> dict[str, Array]:
        """One score less each of the others, as columns with the names of `Comparison`'s fields."""

    @abstractmethod
    def _finding(self, place: int) -> Finding: ...

    def finding(self, place: int) -> Finding:
        """One score's value, interval and test against chance."""
        with self.about(place):
            found = self._finding(place)
            if found.se == 0:
                _no_spread(self.metric.name).warn()
            if found.chance is not None:
                self._warn_if_at_odds(found.low, found.high, found.chance, found.p_value)
        return found

    def differences(
        self, place: int, others: Array, confidence: float | None = None
    ) -> dict[str, Array]:
        """`gaps`, where a standard error of 0 is certainty only if the two scores are one."""
        with collecting() as notes:
            found = self.gaps(
                place, others, self.design.confidence if confidence is None else confidence
            )
            ends = (found["low"], found["high"])
            self._warn_if_at_odds(*ends, 0.0, found["p_value"], "0")
        for note in notes:
            if all(note.code != known.code for known in self._notes):
                self._notes[note] = []
        for at in np.flatnonzero(found["se"] == 0):
            if _are_alike(self.measured[place], self.measured[others[at]]):
                ends[0][at] = ends[1][at] = 0
            else:
                self._flat_pairs.append(f"{self.names[place]} less {self.names[others[at]]}")
            if abs(found["difference"][at]) <= ZERO * abs(found["value_a"][at]):
                found["p_value"][at] = 1
        return found

    @contextmanager
    def about(self, *places: int) -> Iterator[None]:
        """Keep the notes that arise as being about one score, or about the target."""
        with collecting() as notes:
            yield
        for note in dict.fromkeys(notes):
            self._notes.setdefault(note, []).extend(places)

    def notes(self) -> tuple[Note, ...]:
        """The notes so far, each behind the names of its scores. A lone score may have no name."""
        notes = []
        for note, places in sorted(self._notes.items(), key=lambda item: min(item[1], default=-1)):
            names = [self.names[place] for place in sorted(places) if self.names[place]]
            notes.append(note.after("For {scores}: ", scores=listed(names, 5)) if names else note)
        if self._flat_pairs:
            pairs = listed(self._flat_pairs, 3)
            notes.append(_no_spread(f"the difference in {self.metric.name} ({pairs})"))
        return tuple(notes)

    def warn(self) -> tuple[Note, ...]:
        """The notes for a result to keep. Those that are more than a remark become warnings."""
        for note in (notes := self.notes()):
            if note.severity is not Severity.INFO:
                note.warn()
        return notes

    def _warn_if_at_odds(
        self,
        low: Floats | float,
        high: Floats | float,
        null: float,
        p_value: Floats | float,
        name: str = "chance",
    ) -> None:
        alpha, is_outside = 1 - self.design.confidence, (low > null) | (high < null)
        # A test that is its interval's mirror may differ from it by rounding, at the very edge.
        is_clear = ~np.isnan(low) & (np.abs(p_value - alpha) > 1e-9)
        if np.any(is_clear & (is_outside != (p_value < alpha))):
            Note.info(
                "interval-and-test-differ",
                "The interval and the p-value disagree about {null}. The interval is an "
                "approximation from the spread of this sample, and the p-value comes from a "
                "separate test. Go by the p-value.",
                null=name,
            ).warn()


def gap_columns(
    first: Floats | float, second: Floats, tests: Tests, n: Array | int
) -> dict[str, Array]:
    """What `Sampling.gaps` returns."""
    names = ("value_a", "value_b", "difference", "se", "low", "high", "p_value", "n")
    columns = (np.full(len(second), first), second, *tests, np.full(len(second), n))
    return dict(zip(names, columns, strict=True))


def clusters_of(target: Target) -> tuple[Array | None, int | None]:
    """Each row's cluster, numbered from 0 with no gaps, and how many there are."""
    if target.clusters is None:
        return None, None
    codes = target.cached("clusters", target.clusters.dense)
    if not codes.any():
        raise InputError.of(
            "{@cluster} has one value only. An interval needs at least two clusters."
        )
    return codes, int(codes.max()) + 1


def group_weights(target: Target, codes: Array, count: int = 0) -> Floats:
    """The rows in each group, or their total weight."""
    weights = np.ones(len(codes)) if target.weights is None else rescaled(target.weights)
    return sum_by(codes, weights, count)


def warn_if_dominated(sizes: Floats, units: str, least: float = 10) -> None:
    """A unit that decides the value cannot also show how far the value is from the truth."""
    effective = effective_count(sizes)
    if effective < min(least, len(sizes) / 3):
        Note(
            "unequal-units",
            "The {count:,} {units} have such unequal weights that they count as about "
            "{effective:.1f}. Intervals and paired tests are widened for that, but can still be "
            "too sure.",
            count=len(sizes),
            units=units,
            effective=effective,
        ).warn()


def _no_spread(subject: str) -> Note:
    return Note(
        "no-spread",
        "The standard error of {subject} is zero on these data, as happens with a perfect or "
        "constant score or very few rows. That is not certainty, so no interval is given.",
        subject=subject,
    )


def _are_alike(a: Measurement, b: Measurement) -> bool:
    first, second = (rank(m.scores).levels() if m.ignores_scale else m.scores for m in (a, b))
    return np.array_equal(first, second)
