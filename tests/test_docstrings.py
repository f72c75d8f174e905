"""`help(name)` is all that a user needs: each docstring matches its signature, with an example."""

import dataclasses
import inspect
import re

import pytest

import learners
import rankeval as rk

PUBLIC = {
    f"{module.__name__}.{name}": value
    for module in (rk, rk.datasets, rk.plots, learners)
    for name in module.__all__
    if callable(value := getattr(module, name))
    and not (inspect.isclass(value) and issubclass(value, Exception))
}
METHODS = {
    member.__qualname__: member
    for value in PUBLIC.values()
    if inspect.isclass(value)
    for name, member in inspect.getmembers(value, inspect.isfunction)
    if not name.startswith(("_", "set_")) and member.__module__.startswith(("rankeval", "learners"))
}


def sections(value):
    parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(value) or "", flags=re.MULTILINE)
    assert parts[0].strip(), "there is no summary"
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def described(section):
    """The names of the entries that have a description below them."""
    entries = re.findall(r"^(\S[^:\n]*)(?::.*)?\n +\S", section, flags=re.MULTILINE)
    return sorted(name.strip(" *") for entry in entries for name in entry.split(","))


def check_parameters(value):
    names = sorted(inspect.signature(value).parameters.keys() - {"self"})
    assert described(sections(value).get("Parameters", "")) == names


def check_function(function):
    check_parameters(function)
    if inspect.signature(function).return_annotation not in (None, "None"):
        assert "Returns" in sections(function)


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_is_documented_in_full(name):
    value = PUBLIC[name]
    found = sections(value)
    if dataclasses.is_dataclass(value) and "Parameters" not in found:
        # A result: users read it, and do not make one.
        fields = {field.name for field in dataclasses.fields(value) if field.name[0] != "_"}
        assert fields <= set(described(found.get("Attributes", "")))
        return
    assert ">>>" in found.get("Examples", "")
    if inspect.isclass(value):
        check_parameters(value)
        assert "Attributes" in found or not hasattr(value, "score")
    else:
        check_function(value)


@pytest.mark.parametrize("name", METHODS)
def test_a_public_method_documents_its_parameters(name):
    check_function(METHODS[name])
