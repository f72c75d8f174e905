"""A learner or a metric written as text: `name`, `name(option=3)` or `module:attribute`."""

import ast
import functools
import importlib
import re
from typing import Any

from rankeval.exceptions import InputError

NAME = re.compile(r"\w[\w.+-]*")
_SPEC = re.compile(rf"\s*({NAME.pattern}(?::[\w.]+)?)\s*(\(.*\))?\s*", re.DOTALL)


def split_spec(text: str, kind: str, example: str) -> tuple[str, dict[str, Any]]:
    """A spec's name and its arguments, which are literals and are never run as code.

    >>> split_spec("auc(max_fpr=0.1)", "metric", "")
    ('auc', {'max_fpr': 0.1})
    """
    match = _SPEC.fullmatch(text)
    if match is None:
        raise InputError(f"{text!r} is not a {kind}. Write a name, {example} or module:name.")
    problem = InputError(
        f"The arguments in {text!r} must be name=value, each once, where a value is a number, "
        f"quoted text, True, False or None, as in {example}."
    )
    try:
        call = ast.parse(f"f{match[2] or '()'}", mode="eval").body
        if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name) or call.args:
            raise problem
        options = {word.arg: ast.literal_eval(word.value) for word in call.keywords if word.arg}
    except (SyntaxError, ValueError, TypeError, RecursionError):
        raise problem from None
    if len(options) != len(call.keywords):
        raise problem
    return match[1], options


def imports_code(spec: str) -> bool:
    """Whether a spec is `module:attribute`. The learner `column:NAME` only looks like one."""
    return ":" in spec.partition("(")[0] and not spec.strip().startswith("column:")


def imported(name: str, kind: str) -> object:
    """What `module:attribute` names."""
    module, _, path = name.partition(":")
    try:
        return functools.reduce(getattr, path.split("."), importlib.import_module(module))
    except Exception as error:
        raise InputError(f"The {kind} {name!r} cannot be imported: {error!r}") from error
