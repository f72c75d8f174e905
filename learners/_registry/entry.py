"""What the registry holds for one learner."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Self, TypeAlias

from rankeval._utils import Estimator, did_you_mean
from rankeval.exceptions import InputError

Factory: TypeAlias = Callable[..., Estimator]
# For each keyword of a factory, a list of values or a SciPy distribution.
SearchSpace: TypeAlias = Mapping[str, object]


@dataclass(frozen=True)
class Entry:
    name: str
    factory: Factory
    search_space: SearchSpace | None = None
    summary: str = ""
    needs: str | None = None  # a module of the "boost" extra
    params: Mapping[str, object] = field(default_factory=dict)  # those written in its spec

    @classmethod
    def of(cls, name: str, factory: object, search_space: SearchSpace | None = None) -> Self:
        """Check a user's factory, which may carry its own search space as an attribute."""
        if not callable(factory):
            raise InputError(
                f"The factory of {name!r} must be a class or a function that makes an estimator; "
                f"got {factory!r}. For an estimator that you have, use lambda: clone(estimator)."
            )
        space = getattr(factory, "search_space", None) if search_space is None else search_space
        is_valid = isinstance(space, Mapping) and all(map(_can_be_sampled, space.values()))
        if space is not None and not is_valid:
            raise InputError(
                f"The search space of {name!r} must map each keyword to a non-empty list or a "
                f"SciPy distribution; got {space!r}."
            )
        summary = (inspect.getdoc(factory) or "").partition("\n")[0]
        return cls(name, factory, dict(space) if space else None, summary)

    @property
    def installed(self) -> bool:
        return self.needs is None or find_spec(self.needs) is not None

    def build(self, /, **more: object) -> Estimator:
        """A new estimator. These parameters take precedence over the spec's."""
        params = {**self.params, **more}
        try:
            model = self.factory(**params)
        except TypeError as error:
            known = inspect.signature(self.factory).parameters
            near = "".join(did_you_mean(key, known) for key in params if key not in known)
            near *= not any(own.kind is own.VAR_KEYWORD for own in known.values())
            raise InputError(f"{self.name} cannot be made with {params}: {error}{near}") from error
        if not hasattr(model, "fit"):
            raise InputError(f"{self.name} must make an estimator with fit; got {model!r}.")
        return model


def _can_be_sampled(values: object) -> bool:
    return hasattr(values, "rvs") or (isinstance(values, list | tuple | range) and len(values) > 0)
