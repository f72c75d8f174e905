import ast
import copy
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import rankeval as rk
from rankeval.exceptions import InputError, Note, Severity, collecting, for_command, option

ROOT = Path(__file__).parent.parent


def test_a_users_text_is_never_taken_for_a_template_or_a_keyword():
    name = "{@cv} split_by {0}"
    inner = InputError.of("{given} cannot split {name!r}.", given=option("cv", 9), name=name)
    error = InputError.of("Data set {name!r}: {error}", name=name, error=inner)
    assert str(error) == f"Data set {name!r}: cv=9 cannot split {name!r}."
    assert for_command(error) == f"Data set {name!r}: --cv 9 cannot split {name!r}."


@pytest.mark.parametrize("travel", [copy.deepcopy, lambda note: pickle.loads(pickle.dumps(note))])
def test_a_note_travels_whole(travel):
    note = Note.grave("leak", "{name} leaks; use {@split_by}.", name="{x}")
    found = travel(note.after("In {dataset}, ", dataset="d"))
    assert (found, found.command) == (
        "In d, {x} leaks; use split_by.",
        "In d, {x} leaks; use --split-by.",
    )
    assert (found.code, found.severity) == ("leak", Severity.GRAVE)
    assert found.fields == {"name": "{x}", "dataset": "d"}


def test_collecting_holds_back_one_threads_warnings_only():
    with collecting() as notes, ThreadPoolExecutor(1) as pool:
        rk.iauc([1, 1], [1, 2])
        with pytest.warns(rk.UndefinedMetricWarning):
            pool.submit(rk.iauc, [1, 1], [1, 2]).result()
    assert [(note.code, note.fields["subject"]) for note in notes] == [("undefined", "iauc")]


def test_no_template_is_an_f_string():
    """A user's braces in one would be formatted a second time."""
    places = {
        "Message": 0,
        "InputError.of": 0,
        "worded": 0,
        "Note": 1,
        "Note.info": 1,
        "Note.grave": 1,
    }
    templates = [
        (f"{path}:{call.lineno}", call.args[places[ast.unparse(call.func)]])
        for package in ("rankeval", "learners")
        for path in (ROOT / package).rglob("*.py")
        for call in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(call, ast.Call) and ast.unparse(call.func) in places
    ]
    assert templates
    assert [
        place
        for place, template in templates
        if any(isinstance(node, ast.JoinedStr) for node in ast.walk(template))
    ] == []
