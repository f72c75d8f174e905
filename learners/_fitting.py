"""The one path from any estimator to a fit with weights, groups or other values for each row."""

from typing import TypeVar

from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from rankeval._utils import Estimator, Features
from rankeval.exceptions import InputError

_E = TypeVar("_E", bound=Estimator)


class Wrapping:
    """A mixin for an estimator that fits another, which is its parameter named by `_inner`."""

    _inner: str

    def accepts_weights(self) -> bool:
        """Whether this estimator can be fitted with `sample_weight`.

        Returns
        -------
        bool
            True if the wrapped estimator takes weights.
        """
        return takes(getattr(self, self._inner), "sample_weight")


def takes(estimator: object, keyword: str) -> bool:
    """Whether `fit_model` can give this estimator `sample_weight`, `groups` or the like.

    >>> from sklearn.linear_model import Ridge
    >>> from sklearn.model_selection import GridSearchCV
    >>> search = GridSearchCV(Ridge(), {"alpha": [1, 10]})
    >>> takes(search, "sample_weight"), takes(search, "groups")
    (True, False)
    """
    return _route(estimator, keyword) is not None


def fit_model(estimator: _E, X: Features, y: ArrayLike, **metadata: object) -> _E:
    """Fit in place, and return the estimator. Metadata that is None is left out.

    What the estimator cannot take is refused: dropping it would give a silently different model.
    """
    routed = {}
    for keyword, values in metadata.items():
        if values is None:
            continue
        route = _route(estimator, keyword)
        if route is None:
            raise InputError(
                f"{type(estimator).__name__} cannot use {keyword} here. "
                "Leave it out, or choose a learner that takes it."
            )
        routed[route] = values
    # scikit-learn's own routing would refuse the `step__` prefix, and whatever no step asked for.
    with config_context(enable_metadata_routing=False):
        estimator.fit(X, y, **routed)
    return estimator


def seeded(estimator: _E, seed: int) -> _E:
    """Set, in place, every `random_state` in the estimator that was left as None."""
    if hasattr(estimator, "get_params") and hasattr(estimator, "set_params"):
        for name, value in estimator.get_params(deep=True).items():
            if name.rpartition("__")[2] == "random_state" and value is None:
                estimator.set_params(**{name: seed})
    return estimator


def _route(estimator: object, keyword: str) -> str | None:
    """The name under which the estimator's `fit` takes this keyword, if it does."""
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        inner = _route(last, keyword)
        return inner and f"{step}__{inner}"
    is_search = hasattr(estimator, "param_grid") or hasattr(estimator, "param_distributions")
    if is_search and hasattr(estimator, "estimator"):
        inner = _route(estimator.estimator, keyword)
        # A search hands on every keyword but `groups`, which it keeps for its splitter.
        return None if inner == "groups" else inner
    if keyword == "sample_weight" and hasattr(estimator, "accepts_weights"):
        return keyword if estimator.accepts_weights() else None
    return keyword if has_fit_parameter(estimator, keyword) else None
