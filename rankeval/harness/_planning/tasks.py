"""What planning hands to execution."""

from dataclasses import dataclass

METRICS = "metrics"


@dataclass(frozen=True)
class Task:
    """A result to make. ``data``, ``split`` and ``learner`` are keys in the shared data."""

    key: str
    data: str
    split: str
    learner: str
    seed: int
    timeout: float | None

    @property
    def needs(self) -> tuple[str, ...]:
        return self.data, self.split, self.learner, METRICS


@dataclass(frozen=True)
class Candidates:
    """A learner as it travels: a pickled estimator for each setting to try."""

    pickles: tuple[bytes, ...]
    settings: tuple[dict[str, object], ...]
    stamps: dict[str, str]
