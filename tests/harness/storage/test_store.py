import shutil
import sqlite3
import sys
import threading
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness_zoo import Bad, Line, linear, numbers, run

import learners
from rankeval.exceptions import InputError
from rankeval.harness import Dataset, load_results
from rankeval.harness._planning import sources as _sources
from rankeval.harness._records import Outcome
from rankeval.harness._storage.store import FORMAT_VERSION, Store
from rankeval.metrics import register_metric

pytestmark = pytest.mark.usefixtures("inline", "registries")
X, Y = linear()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "my runs #1?.db" if sys.platform != "win32" else tmp_path / "my runs.db"


def sql(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement).fetchall()


def test_a_store_gives_back_the_whole_result(path):
    entries = {"line": Line(noise=1), "bad": Bad("raise"), "ridge": "ridge"}
    made = run(entries, metrics=["iauc", "mse"], tune=2, store=path, command="do it", notes=["N"])
    loaded = load_results(path)
    pd.testing.assert_frame_equal(loaded.folds, made.folds, check_exact=True)
    pd.testing.assert_frame_equal(loaded.predictions, made.predictions, check_exact=True)
    for name in ("datasets", "learners", "metrics", "notes", "settings", "versions", "command"):
        assert getattr(loaded, name) == getattr(made, name)
    assert loaded.versions["numpy"] == np.__version__
    assert loaded.learners["line"].params == {"noise": 1, "random_state": None}
    assert list(path.parent.iterdir()) == [path]


def test_adding_a_learner_runs_only_that_learner(path, inline):
    first = run({"a": Line(noise=1)}, store=path)
    second = run({"new": Line(noise=2), "a": Line(noise=1)}, store=path)
    assert (len(inline), second.reused) == (10, 5)
    assert "Reused 5 of 10" in repr(second)
    pd.testing.assert_frame_equal(second.folds[5:].reset_index(drop=True), first.folds)
    fresh = run({"new": Line(noise=2), "a": Line(noise=1)})
    pd.testing.assert_frame_equal(numbers(second), numbers(fresh))
    assert [list(load_results(path, n).learners) for n in (1, None)] == [["a"], ["new", "a"]]


def test_rerun_forces_one_learner_and_failures_are_tried_again(path, inline):
    entries = {"a": Line(), "b": Line(noise=1), "bad": Bad("raise")}
    run(entries, store=path)
    assert run(entries, store=path, rerun="b").reused == 5
    assert len(inline) == 15 + 10


def test_a_new_or_changed_metric_needs_no_new_fit(path, inline):
    run([Line()], store=path)
    for value in (1.0, 2.0):
        register_metric("mine", lambda y, s, value=value: value)
        result = run([Line()], metrics=["mse", "mine"], store=path)
        assert load_results(path).folds["mine"].tolist() == [value] * 5
    assert len(inline) == 5
    assert result.folds["mse"].tolist() == run([Line()], metrics="mse").folds["mse"].tolist()
    assert load_results(path, 1).folds["iauc"].notna().all()


@pytest.mark.parametrize(
    "change",
    [
        {"datasets": (np.where(X[7, 1] == X, np.nextafter(X, 9), X), Y)},
        {"datasets": (X, np.where(Y.max() == Y, 9, Y))},
        {"datasets": Dataset(X, Y, weights=np.arange(60))},
        {"datasets": Dataset(X, Y, within=np.arange(60) % 2)},
        {"datasets": Dataset(X, Y, lower_is_better=True)},
        {"learners": ["line(random_state=1)"]},
        {"seed": 1},
        {"cv": 4},
        {"threads": 2},
        {"tune": 3},
        {"inner_cv": 2},
        {"metrics": "mse"},
    ],
)
def test_a_change_is_never_answered_from_old_rows(path, change):
    learners.register("line", Line, search_space={"noise": [0, 1, 2]})
    options = {"learners": ["line"], "cv": 2, "tune": 2, "store": path}
    assert [run(**o).reused for o in (options, options | change, options)] == [0, 0, 2]


def test_a_new_library_version_is_never_answered_from_old_rows(path, monkeypatch):
    run([Line()], store=path)
    real = _sources._version
    monkeypatch.setattr(
        _sources, "_version", lambda names: "99" if "scipy" in names else real(names)
    )
    assert run([Line()], store=path).reused == 0


def test_runs_that_share_a_store_all_finish(path):
    run([Line()], store=path)
    record = load_results(path)

    def write(writer):
        with Store(path) as store:
            for number in range(30):
                store.save(f"{writer}-{number}", Outcome("ok", scores=Y), {})
                store.save(f"both-{number}", Outcome("ok", scores=Y, values={writer: 1.0}), {})
                store.save(f"both-{number}", Outcome("failed"), {})

    other = threading.Thread(target=write, args=("a",))
    other.start()
    assert run([Line(), Bad("raise")], store=path).reused == 5
    write("b")
    other.join()
    assert sql(path, "SELECT count(*) FROM results WHERE status = 'ok'") == [(5 + 90,)]
    with Store(path) as store:
        assert store.outcomes(["both-29"])["both-29"].values == {"a": 1.0, "b": 1.0}
    pd.testing.assert_frame_equal(load_results(path, 1).folds, record.folds)


def flip_a_score(path):
    content, score = path.read_bytes(), load_results(path).predictions["score"][3].tobytes()
    assert score in content
    path.write_bytes(content.replace(score, bytes([score[0] ^ 1]) + score[1:]))


def make_foreign(path):
    path.unlink()
    sql(path, "PRAGMA journal_mode = WAL")
    sql(path, "CREATE TABLE results (key)")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("a,b\n1,2\n"), "not a rankeval store"),
        (make_foreign, "not a rankeval store"),
        (lambda path: sql(path, "PRAGMA user_version = 99"), "has format 99"),
        (lambda path: path.write_bytes(path.read_bytes()[:-5000]), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:4096].ljust(50_000, b"x")), "is damaged"),
        (lambda path: sql(path, "DROP TABLE tests"), "is damaged"),
        (flip_a_score, "fails its checksum"),
    ],
)
def test_a_bad_file_is_refused_and_left_untouched(path, spoil, message):
    run([Line()], store=path)
    spoil(path)
    before = path.read_bytes()
    for use in (lambda: run([Line(noise=1)], store=path), lambda: load_results(path)):
        with pytest.raises(InputError, match=message):
            use()
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_a_wrong_path_is_reported_before_any_fit(tmp_path, inline):
    with pytest.raises(InputError, match="does not exist"):
        run([Line()], store=tmp_path / "no" / "runs.db")
    with pytest.raises(InputError, match="cannot be read"):
        run([Line()], store=tmp_path)
    with pytest.raises(InputError, match="There is no store"):
        load_results(tmp_path / "runs.db")
    assert (inline, list(tmp_path.iterdir())) == ([], [])


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_store_of_each_format_is_read_and_extended(path, version):
    """These files were written by released code. Never make them again."""
    shutil.copy(Path(__file__).parents[1] / f"store-format-{version}.db", path)
    assert run([Line()], store=path).failures.empty
    old = load_results(path, run=1)
    assert old.folds["status"].tolist() == ["ok", "ok", "failed", "failed"]
    assert old.folds["concordance"][:2].tolist() == pytest.approx([2 / 3, 1])
    assert old.predictions["score"].tolist() == [2, 1, 3, 4, 5, 6]
    assert old.command == "python study.py"
    assert "2 given splits" in repr(old)
