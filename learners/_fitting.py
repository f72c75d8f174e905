"""The one path from any estimator to a fit with weights, groups or other values for each row."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from numbers import Integral
from typing import Any, Self, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from learners._folds import inner_folds, whole_units
from learners._labels import FOR_CENSORED, Training, check_target, count_rows
from learners._queries import by_query, query_keyword
from learners._validation import VALIDATION_ROWS
from rankeval._utils import Estimator, Features
from rankeval.exceptions import InputError, Note
from rankeval.metrics import Target, split_limits

_E = TypeVar("_E", bound=Estimator)
# These matter only to an estimator that holds rows out.
FOLD_ROLES = ("split_by", "time", "gap")


class Wrapping:
    """A mixin for an estimator that fits another, which is its parameter named by `_inner`."""

    _inner: str
    # What the wrapper uses itself. It takes anything else only if the wrapped estimator does.
    _uses: tuple[str, ...] = ()

    def accepts_weights(self) -> bool:
        """Whether this estimator can be fitted with `sample_weight`.

        Returns
        -------
        bool
            True if the wrapped estimator takes weights.
        """
        return takes(getattr(self, self._inner), "sample_weight")

    def __sklearn_clone__(self) -> Self:
        shell = copy.copy(self)
        setattr(shell, self._inner, None)
        twin: Self = BaseEstimator.__sklearn_clone__(shell)
        setattr(twin, self._inner, unfitted(getattr(self, self._inner)))
        return twin

    def _warn_unless_grouped(self, groups: object) -> None:
        if groups is not None and not takes(self, "groups"):
            template = (
                "{name} cannot learn inside groups, so it learns the differences between them too. "
                "Wrap it in RankTarget, or choose a learner whose name ends in -on-ranks."
            )
            Note("pooled-fit", template, name=name_of(self)).warn()


def takes(estimator: object, role: str) -> bool:
    """Whether `fit_model` can use this keyword for the estimator, or "censored" labels.

    >>> from sklearn.linear_model import Ridge
    >>> from sklearn.model_selection import GridSearchCV
    >>> search = GridSearchCV(Ridge(), {"alpha": [1, 10]})
    >>> [takes(search, role) for role in ("sample_weight", "groups", "time", "censored")]
    [True, False, True, False]
    """
    if role == "censored":
        accepts = getattr(innermost(estimator), "accepts_censored", False)
        return bool(accepts) or _ranker(estimator) is not None
    if role in FOLD_ROLES and _cross_validator(estimator) is not None:
        return True
    return _route(estimator, role) is not None


def fit_model(estimator: _E, X: Features, y: ArrayLike, **metadata: Any) -> _E:
    """Fit in place, and return the estimator. Metadata that is None is left out.

    `split_by`, `time` and `gap` go to whatever holds rows out. Anything else that the estimator
    cannot take is refused: dropping it would give a silently different model.
    """
    given = {role: values for role, values in metadata.items() if values is not None}
    if "time" not in given and not given.get("gap"):
        given.pop("gap", None)
    if not takes(estimator, "censored"):
        labels, limits = split_limits(y)
        if limits is not None:
            Target.of(y, censored=True).refuse_limits(name_of(estimator), FOR_CENSORED)
        y = labels
    # Groups may come ready, under the library's own name for them.
    if (ranker := _ranker(estimator)) is not None and query_keyword(ranker) not in given:
        target = check_target(X, y, given.get("sample_weight"), given.get("groups"))
        X, y, ordered = by_query(ranker, X, target)
        given |= ordered
    routed = {}
    for role, values in given.items():
        if route := _route(estimator, role):
            routed[route] = values
        elif role not in FOLD_ROLES:
            raise InputError(
                f"{name_of(estimator)} cannot use {role} here. "
                "Leave it out, or choose a learner that takes it."
            )
    with ExitStack() as stack:
        # scikit-learn's own routing would refuse the `step__` prefix, and what no step asked for.
        stack.enter_context(config_context(enable_metadata_routing=False))
        if given.keys() & FOLD_ROLES and (validator := _cross_validator(estimator)) is not None:
            roles = {role: given[role] for role in given.keys() & {"groups", *FOLD_ROLES}}
            rows = check_target(X, np.zeros(count_rows(X)), **roles)
            stack.enter_context(_set(validator, cv=inner_folds(rows, validator.cv or 5, 0)))
        if _is_search(estimator) and "groups" in routed:
            stack.enter_context(config_context(enable_metadata_routing=True))
            stack.enter_context(_set(estimator, **_requesting(estimator, routed)))
        estimator.fit(X, y, **routed)
    return estimator


def passed_on(estimator: object, target: Training) -> dict[str, object]:
    """The keywords with which a wrapper hands its rows to `fit_model`.

    An estimator that cannot learn inside groups can still hold them out whole.
    """
    roles: dict[str, object] = {role: getattr(target, role) for role in FOLD_ROLES}
    if target.groups is not None and takes(estimator, "groups"):
        roles["groups"] = target.groups.codes
    elif target.groups is not None and target.time is None:
        roles["split_by"] = whole_units(target, 5)
    return roles | {"sample_weight": target.weights}


def unfitted(estimator: _E) -> _E:
    """A copy to fit. `clone` refuses an estimator that copies its arguments, as CatBoost's do."""
    try:
        return cast("_E", clone(estimator))
    except RuntimeError:
        return copy.deepcopy(estimator)


def name_of(estimator: object) -> str:
    """The class, with the one inside it, as in ``Encoded(Ridge)``."""
    name = type(estimator).__name__
    is_wrapper = isinstance(estimator, Wrapping)
    return f"{name}({name_of(getattr(estimator, estimator._inner))})" if is_wrapper else name


def seeded(estimator: _E, seed: int) -> _E:
    """Set, in place, every `random_state` in the estimator that was left as None."""
    if hasattr(estimator, "get_params") and hasattr(estimator, "set_params"):
        for name, value in estimator.get_params(deep=True).items():
            if name.rpartition("__")[2] == "random_state" and value is None:
                estimator.set_params(**{name: seed})
    return estimator


def innermost(estimator: object) -> object:
    """The estimator that makes the predictions of a pipeline or a search; any other is its own."""
    *_, last = _nested(estimator)
    return last


def _is_search(estimator: object) -> bool:
    has_space = hasattr(estimator, "param_grid") or hasattr(estimator, "param_distributions")
    return has_space and hasattr(estimator, "estimator")


def _nested(estimator: Any) -> Iterator[Any]:
    """The estimator, then the one that it searches over or ends its pipeline with, and so on."""
    yield estimator
    if isinstance(estimator, Pipeline):
        yield from _nested(estimator.steps[-1][1])
    elif _is_search(estimator):
        yield from _nested(estimator.estimator)


def _cross_validator(estimator: object) -> Any:
    """The search, `RidgeCV` or the like that would draw folds of its own, blind to the roles."""
    for own in _nested(estimator):
        if hasattr(own, "cv") and not has_fit_parameter(own, "split_by"):
            return own if own.cv is None or isinstance(own.cv, Integral) else None
    return None


def _ranker(estimator: object) -> object | None:
    """The library's ranker at the end, unless a search would cut its queries apart."""
    *outer, last = _nested(estimator)
    return last if query_keyword(last) and not any(map(_is_search, outer)) else None


def _route(estimator: object, role: str) -> str | None:
    """The name under which the estimator's `fit` takes this keyword, if it does."""
    *outer, last = _nested(estimator)
    steps = [own.steps[-1][0] for own in outer if isinstance(own, Pipeline)]
    queries = query_keyword(last) if _ranker(estimator) is not None else None
    if role == "groups" and len(outer) > 1 and _is_search(outer[-1]):
        return None  # `_requesting` reaches only a search that nothing else holds.
    if role in VALIDATION_ROWS and steps:
        return None  # They would skip the pipeline's earlier steps.
    if role == "sample_weight" and queries in ("qid", "group_id"):
        return None  # XGBoost's and CatBoost's rankers weight whole queries.
    if role == "groups" and queries:
        role = queries
    is_taken = has_fit_parameter(last, role)
    if isinstance(last, Wrapping):
        is_taken |= has_fit_parameter(last, "fit_params")
        is_taken &= role in last._uses or takes(getattr(last, last._inner), role)
    elif role == "sample_weight" and hasattr(last, "accepts_weights"):
        is_taken = last.accepts_weights()
    return "__".join([*steps, role]) if is_taken else None


def _requesting(search: Any, routed: Mapping[str, object]) -> dict[str, object]:
    """A search keeps `groups` for its splitter, unless routing is on and its estimator asks."""
    estimator = clone(search.estimator).set_fit_request(**dict.fromkeys(routed, True))
    scoring = get_scorer(copy.deepcopy(search.scoring))
    if hasattr(scorer := scoring or estimator, "set_score_request"):
        scorer.set_score_request(sample_weight=True)
    return {"estimator": estimator, "scoring": scoring}


@contextmanager
def _set(estimator: Any, /, **params: object) -> Iterator[None]:
    """Parameters that suit only these rows must not outlast the fit."""
    before = {name: getattr(estimator, name) for name in params}
    estimator.set_params(**params)
    try:
        yield
    finally:
        estimator.set_params(**before)
