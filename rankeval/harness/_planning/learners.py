"""From the ``learners`` argument to built, fingerprinted and pickled estimators."""

import sys
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import cloudpickle
from sklearn.base import clone
from sklearn.model_selection import ParameterSampler

from learners import CRank, RankBooster, RankingForest, RankTarget, TreeRank, parse_spec
from rankeval._utils import Estimator
from rankeval.exceptions import InputError, either
from rankeval.harness._column import Column
from rankeval.harness._planning.fingerprint import Fingerprint, digest
from rankeval.harness._planning.sources import Sources
from rankeval.harness._planning.tasks import Candidates
from rankeval.harness._records import LearnerInfo, described, jsonable

DEFAULT_LEARNERS = (
    "crank",
    "treerank",
    "cart",
    "cart-on-ranks",
    "ridge",
    "ridge-on-ranks",
    "gradient-boosting",
    "gradient-boosting-on-ranks",
)
Learner = str | Estimator
Learners = Learner | Iterable[Learner] | Mapping[str, Learner]
_UNITLESS = (CRank, TreeRank, RankingForest, RankBooster, RankTarget)


@dataclass(frozen=True)
class PreparedLearner:
    """A learner ready to run. ``key`` changes with its parameters, code and libraries."""

    info: LearnerInfo
    key: str
    candidates: Candidates
    column: Column | None  # where the learner is a raw feature
    unitless: bool  # whether its scores are known not to be on the label's scale


def prepare_learners(
    learners: Learners | None, tune: int, seed: int, sources: Sources
) -> list[PreparedLearner]:
    """Build every learner now, so that a wrong name or parameter stops the run at its start."""
    return [
        _prepare(name, given, tune, seed, sources)
        for name, given in named_learners(learners).items()
    ]


def serialize(
    what: str, values: Sequence[object], sources: Sources
) -> tuple[str, list[bytes], dict[str, str]]:
    """A key for the values and the code behind them, their pickles, and that code's stamps."""
    try:
        found = Fingerprint(values)
        fresh = found.unimportable - set(cloudpickle.list_registry_pickle_by_value())
        for name in fresh:
            cloudpickle.register_pickle_by_value(sys.modules[name])
        try:
            pickles = [cloudpickle.dumps(value) for value in values]
        finally:
            for name in fresh:
                cloudpickle.unregister_pickle_by_value(sys.modules[name])
    except Exception as error:
        raise InputError(
            f"{what} cannot be sent to a worker ({type(error).__name__}: {error}). "
            "Open files, locks and connections where they are used, and do not keep them."
        ) from error
    stamps = sources.stamps(found.imported)
    return digest(found.digest, stamps), pickles, stamps


def named_learners(learners: Learners | None) -> dict[str, Learner]:
    if learners is None:
        learners = DEFAULT_LEARNERS
    if isinstance(learners, Mapping):
        pairs = [(str(name), given) for name, given in learners.items()]
    else:
        single = isinstance(learners, str) or hasattr(learners, "fit")
        listed = learners if isinstance(learners, Iterable) and not single else [learners]
        pairs = [(_name_of(given), given) for given in listed]
    if not pairs:
        raise InputError("learners is empty. Name at least one, such as 'crank'.")
    name, count = Counter(name for name, _ in pairs).most_common(1)[0]
    if count > 1:
        advice = either("Pass a dict, with a name for each.", "Give each once.")
        raise InputError.of("Two learners are named {name!r}. {advice}", name=name, advice=advice)
    return dict(pairs)


def _name_of(given: object) -> str:
    if isinstance(given, Column):
        return f"column:{'-' * given.lower_is_better}{given.name}"
    return given.strip() if isinstance(given, str) else type(given).__name__


def _prepare(name: str, given: Learner, tune: int, seed: int, sources: Sources) -> PreparedLearner:
    plain: Any = given
    models = None
    settings: list[dict[str, object]] = [{}]
    if isinstance(given, str) and given.strip().startswith("column:"):
        feature = given.strip().removeprefix("column:")
        plain = Column(feature.removeprefix("-"), lower_is_better=feature.startswith("-"))
    elif isinstance(given, str):
        spec = parse_spec(given)
        plain = spec.build()
        # What the user wrote in the spec stays fixed.
        space = {k: v for k, v in (spec.search_space or {}).items() if k not in spec.params}
        if tune and space:
            settings = _draw(space, tune, seed)
            models = [spec.build(**setting) for setting in settings]
    if isinstance(plain, type) or not callable(getattr(plain, "fit", None)):
        raise InputError(
            f"Learner {name!r} is {described(plain)}, not an estimator. Give a name such as "
            "'crank', or an instance with fit and predict."
        )
    key, pickles, stamps = serialize(
        f"Learner {name!r}", [_unfitted(model) for model in models or [plain]], sources
    )
    params = plain.get_params(deep=False) if hasattr(plain, "get_params") else {}
    info = LearnerInfo(
        name=name,
        spec=given if isinstance(given, str) else None,
        description=described(plain),
        params=jsonable(params),
        tuned=models is not None,
        versions=stamps,
    )
    candidates = Candidates(tuple(pickles), tuple(map(jsonable, settings)), stamps)
    column = plain if isinstance(plain, Column) else None
    return PreparedLearner(info, key, candidates, column, isinstance(plain, _UNITLESS))


def _draw(space: Mapping[str, object], budget: int, seed: int) -> list[dict[str, object]]:
    with warnings.catch_warnings():
        # A grid smaller than the budget is simply tried whole.
        warnings.filterwarnings("ignore", category=UserWarning, module="sklearn.model_selection")
        return list(ParameterSampler(space, budget, random_state=seed))


def _unfitted(model: object) -> object:
    """Drop what an earlier fit learned, where the estimator follows scikit-learn's rules."""
    try:
        return clone(model)
    except (TypeError, RuntimeError, AttributeError):
        return model
