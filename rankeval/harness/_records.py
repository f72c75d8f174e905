"""The plain records that pass between the planner, the workers, the store and the result.

Their field names are the keys of the store's JSON: a change here is a change of format.
"""

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True)
class DatasetInfo:
    """What a result keeps of a data set. ``roles`` maps e.g. "within" to a column's name."""

    name: str
    rows: int
    features: tuple[str, ...]
    scheme: str
    splits: int
    label: str | None
    roles: dict[str, str | None]
    lower_is_better: bool
    tied_labels: bool


@dataclass(frozen=True)
class LearnerInfo:
    """What a result keeps of a learner. ``spec`` is None if it was given as an object."""

    name: str
    spec: str | None
    description: str
    params: dict[str, Any]
    tuned: bool
    versions: dict[str, str]


@dataclass(frozen=True)
class MetricInfo:
    """What a result keeps of a metric. ``key`` changes with its code; None is no bound."""

    name: str
    key: str
    higher_is_better: bool
    low: float | None
    high: float | None
    chance: float | None


@dataclass(frozen=True)
class Fold:
    """One learner on one split of one data set, and the keys of its result and test rows."""

    dataset: str
    learner: str
    split: int
    seed: int
    n_train: int
    n_test: int
    key: str
    test_key: str


@dataclass(frozen=True)
class Run:
    """Everything about one call of ``benchmark`` but its results."""

    started: str
    command: str | None
    settings: dict[str, Any]
    versions: dict[str, str]
    datasets: tuple[DatasetInfo, ...]
    learners: tuple[LearnerInfo, ...]
    metrics: tuple[MetricInfo, ...]
    cells: tuple[Fold, ...]
    notes: tuple[str, ...]
    reused: int = 0


@dataclass(frozen=True, eq=False)
class Outcome:
    """What came of one cell. ``values`` and ``remarks`` are by metric key; None is undefined."""

    status: str
    error: str = ""
    traceback: str = ""
    fit_seconds: float | None = None
    predict_seconds: float | None = None
    tune_seconds: float | None = None
    chosen: dict[str, Any] = field(default_factory=dict)
    unweighted: bool = False
    warnings: list[str] = field(default_factory=list)
    values: dict[str, float | None] = field(default_factory=dict)
    remarks: dict[str, str] = field(default_factory=dict)
    scores: NDArray[Any] | None = None


# The positions of a split's test rows, and their labels.
TestRows = tuple[NDArray[Any], NDArray[Any]]

# The columns of the results. Metrics get columns beside them, so none may have these names.
COLUMNS = frozenset(
    [
        "dataset",
        "learner",
        "split",
        "status",
        "error",
        "fit_seconds",
        "predict_seconds",
        "tune_seconds",
        "n_train",
        "n_test",
        "seed",
        "chosen",
        "scheme",
        "traceback",
        "metric",
        "mean",
        "low",
        "high",
        "folds_ok",
        "folds",
        "difference",
        "p_value",
        "best",
        "tuned",
    ]
)
