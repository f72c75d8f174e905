"""Runs that are really interrupted, killed or short of space."""

import signal
import subprocess
import sys

import harness_zoo as zoo
import pandas as pd
import pytest

from rankeval.harness import load_results

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals and limits"),
]

SCRIPT = """
import resource, signal, sys
from harness_zoo import gated_study

signal.signal(signal.SIGINT, signal.default_int_handler)
folder, n_jobs, size_limit = sys.argv[1], *map(int, sys.argv[2:])
if size_limit:
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_limit, size_limit))
gated_study(folder, n_jobs=n_jobs, store=f"{folder}/runs.db")
"""


def start(folder, n_jobs=1, size_limit=0):
    (folder / "temporary").mkdir()
    options = {
        "stderr": subprocess.PIPE,
        "text": True,
        "env": {"TMPDIR": str(folder / "temporary")},
    }
    return zoo.start_python("-c", SCRIPT, folder, n_jobs, size_limit, **options)


def stored(folder):
    return int((load_results(folder / "runs.db").folds["status"] == "ok").sum())


def check_resumption(folder, ran):
    partial, done = load_results(folder / "runs.db"), stored(folder)
    assert 0 < done < 30
    assert set(partial.folds["status"]) == {"ok", "missing"}
    assert "unfinished" in partial.notes[0]
    assert not partial.summary()["best"].any()
    assert not list((folder / "temporary").iterdir())
    resumed = zoo.gated_study(folder, store=folder / "runs.db")
    assert (resumed.reused, len(ran)) == (done, 30 - done)
    pd.testing.assert_frame_equal(
        zoo.numbers(resumed), zoo.numbers(zoo.gated_study(folder)), check_exact=True
    )


@pytest.mark.parametrize(("stop", "n_jobs"), [("SIGINT", 2), ("SIGKILL", 1)])
def test_a_stopped_run_resumes_and_leaves_no_process(tmp_path, inline, stop, n_jobs):
    (tmp_path / "closed").touch()
    with start(tmp_path, n_jobs) as script:
        try:
            zoo.wait_for(lambda: len(zoo.pids_in(tmp_path)) == n_jobs and stored(tmp_path) >= 3)
            script.send_signal(getattr(signal, stop))
            errors = script.communicate(timeout=120)[1]
        finally:
            script.kill()
    assert ("KeyboardInterrupt" in errors) == (stop == "SIGINT")
    assert "Warning" not in errors
    zoo.wait_for(lambda: not any(map(zoo.is_running, zoo.pids_in(tmp_path))))
    (tmp_path / "closed").unlink()
    check_resumption(tmp_path, inline)


def test_a_full_disk_loses_nothing(tmp_path, inline):
    zoo.gated_study(tmp_path, store=tmp_path / "whole.db")
    inline.clear()
    with start(tmp_path, size_limit=(tmp_path / "whole.db").stat().st_size - 3 * 4096) as script:
        errors = script.communicate()[1]
    assert "The results so far are safe in it: free some space" in errors
    check_resumption(tmp_path, inline)
