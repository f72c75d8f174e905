import importlib
import pickle
import shutil
import sys

import harness_zoo as zoo
import numpy as np
import pandas as pd
import pytest

import learners
from rankeval.harness._planning import sources as _sources
from rankeval.harness._planning.fingerprint import digest
from rankeval.harness._planning.learners import prepare_learners, serialize
from rankeval.harness._planning.sources import Sources

NOTEBOOK = """
import dataclasses, enum
import numba
import numpy as np
from sklearn.base import BaseEstimator

SCALE = np.array([1.5])
UNUSED = 7

class Way(enum.Enum):
    UP = 11

@dataclasses.dataclass
class Options:
    size: int = 12

@numba.njit
def kernel(x):
    return x + 13

def constant():
    return 14

def helper(x, shift=2):
    return helper(x) if x is None else kernel(x) * SCALE + shift + constant()

class Base(BaseEstimator):
    names = {"a", "b", "c"}

    @property
    def power(self):
        return 3

    @staticmethod
    def offset():
        return [4 for _ in "x"]

class Mine(Base):
    def __init__(self, step=None):
        super().__init__()
        self.step = step

    def fit(self, X, y, sample_weight=None):
        return self, Options(), Way.UP

    def predict(self, X):
        return helper(X[:, 0]) ** self.power

model = Mine((lambda k: lambda x: x + k)(5))
"""


def key_of(model):
    return serialize("It", [model], Sources())[0]


def notebook_key(source):
    scope = {"__name__": "__main__"}
    exec(compile(source, f"cell-{len(source)}", "exec", dont_inherit=True), scope)
    return key_of(scope["model"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("X[:, 0]", "X[:, 1]"),
        ("[1.5]", "[2.5]"),
        ("shift=2", "shift=1"),
        ("return 3", "return 2"),
        ("[4 for", "[5 for"),
        ("(5))", "(6))"),
        ('"c"}', '"d"}'),
        *((str(number), "0") for number in (11, 12, 13, 14)),
    ],
)
def test_any_code_that_a_notebook_learner_reaches_counts(old, new):
    assert notebook_key(NOTEBOOK) != notebook_key(NOTEBOOK.replace(old, new))


def test_comments_lines_and_unrelated_code_do_not_count():
    assert notebook_key(NOTEBOOK) == notebook_key("# Hi\n" + NOTEBOOK.replace("= 7", "= 8"))


@pytest.mark.slow
def test_registered_learners_have_the_same_key_in_another_process():
    code = (
        "import learners; "
        "from rankeval.harness._planning.learners import prepare_learners, Sources;"
        "print(*(e.key for e in prepare_learners(learners.available(), 2, 0, Sources())))"
    )
    with zoo.start_python("-c", code, stdout=-1, text=True) as other:
        here = [learner.key for learner in prepare_learners(learners.available(), 2, 0, Sources())]
        assert other.communicate()[0].split() == here
    assert len(set(here)) == len(here)


@pytest.fixture
def package(tmp_path, monkeypatch):
    folder = tmp_path / "their_lab"
    folder.mkdir()
    files = {
        "__init__": "",
        "model": "class Model:\n    def fit(self):\n        from .deep import tool\n",
        "deep": "tool = 1\n",
        "study": "names = []\n",
    }
    for name, text in files.items():
        (folder / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    yield folder
    for name in [name for name in sys.modules if name.startswith("their_")]:
        del sys.modules[name]


@pytest.mark.parametrize(("file", "counts"), [("model", True), ("deep", True), ("study", False)])
def test_a_users_module_counts_with_what_it_imports(package, file, counts):
    model = importlib.import_module("their_lab.model").Model()
    before = key_of(model)
    with (package / f"{file}.py").open("a") as source:
        source.write("edited = True\n")
    assert (key_of(model) != before) == counts


def test_a_module_that_workers_cannot_import_travels_by_value(package):
    spec = importlib.util.spec_from_file_location("their_file", package / "model.py")
    sys.modules["their_file"] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    (blob,) = serialize("It", [module.Model()], Sources())[1]
    del sys.modules["their_file"]
    assert type(pickle.loads(blob)).__name__ == "Model"


@pytest.mark.parametrize(
    ("listing", "text", "source"),
    [
        ("top_level.txt", "their_plug\n", "their_plug.py"),
        ("RECORD", "their_plug.py,,\n", "their_plug.py"),
        ("RECORD", "a.py,,\ntheir_plug/__init__.py,,\n", "their_plug/__init__.py"),
    ],
)
def test_an_installed_plug_in_counts_by_version_source_and_requirements(
    package, monkeypatch, listing, text, source
):
    site = package / "site-packages"
    (info := site / "their_plug-1.0.dist-info").mkdir(parents=True)
    (info / listing).write_text(text)
    (other := site / "another-2.0.dist-info").mkdir()
    (other / "METADATA").write_text("Name: another\nVersion: 2.0\n")
    (other / "RECORD").write_text("their_plugs/a.py,,\nvendored/their_plug/a.py,,\n")
    (info / "METADATA").write_text("Name: their-plug\nVersion: 1.0\nRequires-Dist: numpy>=1\n")
    (site / source).parent.mkdir(exist_ok=True)
    (site / source).write_text("class Model: ...\n")
    monkeypatch.syspath_prepend(site)
    model = importlib.import_module("their_plug").Model()
    before, _, stamps = serialize("It", [model], Sources())
    assert stamps["their_plug"].split(", ")[::2] == ["1.0", f"numpy {np.__version__}"]
    (site / source).write_text("class Model: edited = True\n")
    assert key_of(model) != before


def test_all_of_our_own_learners_source_counts(tmp_path, monkeypatch):
    copy = shutil.copytree(zoo.ROOT / "learners", tmp_path / "learners")
    monkeypatch.syspath_prepend(tmp_path)
    before = key_of(learners.create("crank"))
    (copy / "_some_kernel.py").write_text("edited = True\n")
    assert key_of(learners.create("crank")) != before


@pytest.mark.slow
def test_every_file_of_rankeval_counts_wherever_it_lies(tmp_path, monkeypatch):
    ignore = shutil.ignore_patterns("__pycache__")
    copy = shutil.copytree(zoo.ROOT / "rankeval", tmp_path / "rankeval", ignore=ignore)
    monkeypatch.syspath_prepend(tmp_path)
    (copy / "new_part").mkdir()
    files = [*copy.rglob("*.py"), copy / "new_part" / "_moved.py"]
    stamps = {Sources().stamp("rankeval")}
    for file in files:
        with file.open("a") as source:
            source.write("edited = True\n")
        stamps.add(Sources().stamp("rankeval"))
    assert len(stamps) == len(files) + 1


def test_a_learner_depends_on_its_own_libraries_only():
    pytest.importorskip("lightgbm")
    crank, boosted = prepare_learners(["crank", "lightgbm"], 0, 0, Sources())
    assert ["lightgbm" in e.info.versions for e in (crank, boosted)] == [False, True]


def test_a_worker_with_other_code_does_not_answer(inline, monkeypatch):
    stamps = Sources.stamps
    monkeypatch.setattr(_sources.Sources, "stamps", lambda *a: stamps(*a) | {"numpy": "0.1"})
    result = zoo.run([zoo.Line()], cv=2)
    assert result.folds["error"].str.contains("numpy is .* in the worker, and was 0.1").all()


def test_tables_that_differ_have_different_digests():
    columns = [
        [1, 2],
        [1.0, 2.0],
        [2, 1],
        ["1", "2"],
        ["1", 2],
        ["1", None],
        ["1", "None"],
        pd.Categorical(["1", "2"]),
        pd.Categorical(["1", "2"], ordered=True),
        pd.Categorical(["1", "2"], ["2", "1"], ordered=True),
        pd.array([2**60, None]),
        pd.array([2**60 + 1, None]),
        pd.to_datetime([1, 2]),
        pd.to_datetime([1, 2], utc=True),
        pd.to_datetime([1, 3], utc=True),
        pd.period_range("2020", periods=2, freq="M"),
        [np.zeros(2000), np.zeros(1)],
        [np.eye(1, 2000, 1000)[0], np.zeros(1)],
    ]
    frames = [pd.DataFrame({"a": column}) for column in columns] + [pd.DataFrame({"b": [1, 2]})]
    assert len({digest(frame) for frame in frames}) == len(frames)
    assert [digest(f) for f in frames] == [digest(pickle.loads(pickle.dumps(f))) for f in frames]


def test_layout_in_memory_does_not_count():
    X = zoo.linear()[0]
    assert digest(X) == digest(np.asfortranarray(X))
    assert digest(pd.DataFrame(X)) == digest(pd.concat([pd.Series(c) for c in X.T], axis=1))
