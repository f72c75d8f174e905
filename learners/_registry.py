"""Learners by name: the built-in ones, those registered in a script, and other packages'."""

import functools
import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import metadata
from importlib.util import find_spec
from typing import Any

from rankeval._utils import did_you_mean
from rankeval.exceptions import InputError, warn

ENTRY_POINTS = "rankeval.learners"
NAME = re.compile(r"\w[\w.+-]*")


class MissingExtraError(InputError, ImportError):
    """A learner needs a package that is not installed."""


@dataclass(frozen=True)
class Entry:
    """`search_space` maps the factory's keywords to lists or SciPy distributions."""

    name: str
    factory: Callable[..., Any]
    search_space: Mapping[str, Any] | None = None
    summary: str = ""
    needs: str | None = None  # a module of the "boost" extra

    @property
    def installed(self) -> bool:
        return self.needs is None or find_spec(self.needs) is not None


_REGISTERED: dict[str, Entry] = {}


@functools.cache
def _built_in() -> dict[str, Entry]:
    from learners._catalogue import entries

    return {entry.name: entry for entry in entries()}


def _plug_ins() -> dict[str, metadata.EntryPoint]:
    """Plug-ins are imported only when used, so a broken one costs nothing else."""
    points = {point.name: point for point in metadata.entry_points(group=ENTRY_POINTS)}
    for name in points.keys() & _built_in().keys():
        warn(f"The plug-in learner {points.pop(name).value} is ignored: {name!r} is built in.")
    return points


def available() -> list[str]:
    """Every learner's name. Three need the "boost" extra, and `create` says so if it is missing."""
    return list({**_built_in(), **_plug_ins(), **_REGISTERED})


def register(
    name: str, factory: Callable[..., Any], search_space: Mapping[str, Any] | None = None
) -> None:
    """Name a class or function that makes an unfitted estimator from keyword arguments.

    `search_space` maps those keywords to lists or SciPy distributions, for `benchmark(tune=N)`.
    Registering a name again replaces it, so that a notebook cell can be rerun; the built-in
    names cannot be replaced.
    """
    if not isinstance(name, str) or not NAME.fullmatch(name):
        raise InputError(f"A learner's name is letters, digits and . + - _ only; got {name!r}.")
    if name in _built_in():
        raise InputError(f"{name!r} is a built-in learner. Choose another name.")
    _REGISTERED[name] = entry_for(name, factory, search_space)


def entry_for(name: str, factory: Any, search_space: Mapping[str, Any] | None = None) -> Entry:
    """Check a factory. One that is given no search space may carry its own, as an attribute."""
    if not callable(factory):
        raise InputError(
            f"The factory of {name!r} must be a class or a function that makes an estimator; got "
            f"{factory!r}. For an estimator that you have, pass lambda: sklearn.clone(estimator)."
        )
    space = getattr(factory, "search_space", None) if search_space is None else search_space
    if space is not None and not (
        isinstance(space, Mapping)
        and all(
            hasattr(v, "rvs") or (isinstance(v, list | tuple | range) and v) for v in space.values()
        )
    ):
        raise InputError(
            f"The search space of {name!r} must map each keyword to a non-empty list or a SciPy "
            f"distribution; got {space!r}."
        )
    summary = (inspect.getdoc(factory) or "").partition("\n")[0]
    return Entry(name, factory, dict(space) if space else None, summary)


def describe(name: str) -> Entry:
    """A learner's entry, whether or not it can be used here."""
    if not isinstance(name, str):
        raise InputError(f"A learner's name must be a string, such as 'crank'; got {name!r}.")
    entry = _REGISTERED.get(name) or _built_in().get(name)
    if entry is not None:
        return entry
    point = _plug_ins().get(name)
    if point is None:
        raise InputError(
            f"There is no learner {name!r}.{did_you_mean(name, available())} "
            "`rankeval list` or learners.available() shows them all."
        )
    try:
        factory = point.load()
    except Exception as error:
        raise InputError(
            f"The plug-in {name!r} ({point.value}) cannot be loaded: {error!r}"
        ) from error
    return entry_for(name, factory)


def lookup(name: str) -> Entry:
    """The entry of a learner that can be used here."""
    entry = describe(name)
    if not entry.installed:
        raise MissingExtraError(
            f"The learner {name!r} needs {entry.needs}, which is not installed. "
            'In a clone of the project, run: pip install ".[boost]"'
        )
    return entry


def build(name: str, factory: Callable[..., Any], params: Mapping[str, Any]) -> Any:
    try:
        estimator = factory(**params)
    except TypeError as error:
        raise InputError(f"{name} cannot be made with {dict(params)}: {error}") from error
    if not hasattr(estimator, "fit"):
        raise InputError(f"{name} must make an estimator with a fit method; got {estimator!r}.")
    return estimator


def create(name: str, /, **params: Any) -> Any:
    """A new, unfitted learner. For a baseline, the parameters are its regressor's own.

    >>> create("crank", max_depth=3)
    CRank(max_depth=3)
    """
    return build(name, lookup(name).factory, params)
