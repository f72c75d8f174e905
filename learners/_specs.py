"""A learner written as text: `crank`, `crank(max_depth=3)` or `module:Class`."""

import ast
import functools
import importlib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from learners._registry import NAME, build, entry_for, lookup
from rankeval.exceptions import InputError

_SPEC = re.compile(rf"\s*({NAME.pattern}(?::[\w.]+)?)\s*(\(.*\))?\s*", re.DOTALL)


@dataclass(frozen=True)
class Spec:
    name: str
    factory: Callable[..., Any]
    params: Mapping[str, Any]
    search_space: Mapping[str, Any] | None

    def build(self, **more: Any) -> Any:
        return build(self.name, self.factory, {**self.params, **more})


def parse_spec(text: str) -> Spec:
    """Read a learner. Its arguments are literals, and are never run as code."""
    match = _SPEC.fullmatch(text)
    if match is None:
        raise InputError(
            f"{text!r} is not a learner. Write crank, 'crank(max_depth=3)' or module:Class."
        )
    name, arguments = match.groups()
    params = _keywords(arguments, text) if arguments else {}
    entry = entry_for(name, _imported(name)) if ":" in name else lookup(name)
    return Spec(name, entry.factory, params, entry.search_space)


def _keywords(arguments: str, text: str) -> dict[str, Any]:
    problem = InputError(
        f"The arguments in {text!r} must be name=value, each once, where a value is a number, "
        "quoted text, True, False or None, as in crank(max_depth=3, splitter='cut')."
    )
    try:
        call = ast.parse(f"f{arguments}", mode="eval").body
        if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name) or call.args:
            raise problem
        params = {word.arg: ast.literal_eval(word.value) for word in call.keywords if word.arg}
    except (SyntaxError, ValueError, TypeError, RecursionError):
        raise problem from None
    if len(params) != len(call.keywords):
        raise problem
    return params


def _imported(name: str) -> Any:
    module, _, path = name.partition(":")
    try:
        return functools.reduce(getattr, path.split("."), importlib.import_module(module))
    except Exception as error:
        raise InputError(f"The learner {name!r} cannot be imported: {error!r}") from error
