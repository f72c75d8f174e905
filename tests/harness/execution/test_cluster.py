"""A real scheduler and two worker processes, on loopback only."""

import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress

import harness_zoo as zoo
import joblib
import pandas as pd
import psutil
import pytest
from harness_zoo import Bad, Gated, Line, WorkerKiller, numbers, run

from rankeval.exceptions import InputError
from rankeval.harness import _benchmark

distributed = pytest.importorskip("distributed")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals"),
]

MARK = "started-by-this-test"
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
# With Dask's default of three, a murderous learner would only make the tests slower.
SETTINGS = {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0"}


@contextmanager
def dask_process(folder, kind, *arguments, env):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    command = ("-m", f"distributed.cli.dask_{kind}", *arguments, *LOOPBACK)
    with zoo.start_python(*command, cwd=folder, env=env, **quiet) as process:
        try:
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                family = psutil.Process(process.pid).children(recursive=True)
                process.kill()
                for member in family:
                    with suppress(psutil.NoSuchProcess):
                        member.kill()


@contextmanager
def scheduler(folder):
    file = folder / "scheduler.json"

    def address():
        with suppress(OSError, ValueError):
            return json.loads(file.read_text())["address"]

    with dask_process(
        folder, "scheduler", "--port", 0, "--scheduler-file", file, env=SETTINGS
    ) as p:
        yield zoo.wait_for(address), p


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    options = ("--nworkers", 2, "--nthreads", 1, "--local-directory", folder)
    with (
        scheduler(folder) as (address, _),
        dask_process(folder, "worker", address, *options, env={"RANKEVAL_TEST_WORKER": MARK}),
        distributed.Client(address, set_as_default=False, timeout=120) as client,
    ):
        yield client


@pytest.fixture
def client(cluster):
    cluster.wait_for_workers(2, timeout=120)
    return cluster


@pytest.fixture
def local(request, monkeypatch):
    """Run in this process, for the numbers to expect."""
    real = _benchmark.dispatch
    request.getfixturevalue("inline")
    inline = _benchmark.dispatch
    monkeypatch.setattr(_benchmark, "dispatch", real)

    def run_here(*arguments, **options):
        with monkeypatch.context() as patch:
            patch.setattr(_benchmark, "dispatch", inline)
            return run(*arguments, **options)

    return run_here


def leftovers(client):
    """The runs that workers still hold, and their child processes."""

    def look(dask_worker):
        plugins = [name for name in dask_worker.plugins if name.startswith("rankeval")]
        return plugins + [child.pid for child in psutil.Process().children()]

    return [item for found in client.run(look).values() for item in found]


def test_joblibs_backend_gives_the_local_numbers(client, local):
    entries = {"line": Line(noise=1), "ridge": "ridge", "bad": Bad("raise")}
    with joblib.parallel_config(backend="dask", client=client):
        remote = run(entries, tune=2)
    assert set(remote.failures["error"]) == {"RuntimeError: out of luck"}
    here = local(entries, tune=2)
    pd.testing.assert_frame_equal(numbers(remote), numbers(here), check_exact=True)
    pd.testing.assert_frame_equal(remote.predictions, here.predictions, check_exact=True)
    assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) >= 15
    assert leftovers(client) == []


@pytest.mark.parametrize("how", ["kill", "close"])
def test_a_worker_may_be_lost_midway(client, local, tmp_path, how):
    (tmp_path / "closed").touch()
    killed = []

    def kill_a_worker():
        try:
            busy = zoo.wait_for(lambda: zoo.pids_in(tmp_path))[0]
            worker = psutil.Process(busy).parent()
            assert worker in psutil.Process().children(recursive=True)
            if how == "kill":
                worker.kill()
            else:
                addresses = {pid: address for address, pid in client.run(os.getpid).items()}
                client.restart_workers([addresses[worker.pid]], timeout=120)
            zoo.wait_for(lambda: not zoo.is_running(busy))
            killed.append(worker)
        finally:
            (tmp_path / "closed").unlink()

    killer = threading.Thread(target=kill_a_worker)
    killer.start()
    entries = {"gated": Gated(str(tmp_path), after=2)}
    remote = run(entries, repeats=2, scheduler=client.scheduler.address)
    killer.join()
    assert killed
    pd.testing.assert_frame_equal(numbers(remote), numbers(local(entries, repeats=2)))


def test_a_learner_that_kills_every_worker_costs_its_own_row(client):
    entries = {"killer": WorkerKiller(MARK), "a": Line(), "b": Line(noise=1), "c": Line(noise=2)}
    result = run(entries, cv=[(range(40), range(40, 60))], scheduler=client)
    assert result.folds["status"].tolist() == ["failed", "ok", "ok", "ok"]
    assert "Every Dask worker" in result.folds["error"][0]


def test_a_killed_client_leaves_nothing_on_the_workers(client, tmp_path):
    (tmp_path / "closed").touch()
    code = "import sys; from harness_zoo import *; "
    code += "run([Gated(sys.argv[1])], scheduler=sys.argv[2])"
    with zoo.start_python("-c", code, tmp_path, client.scheduler.address) as script:
        try:
            zoo.wait_for(lambda: zoo.pids_in(tmp_path))
        finally:
            script.kill()
    zoo.wait_for(lambda: not leftovers(client))
    assert not any(map(zoo.is_running, zoo.pids_in(tmp_path)))


def test_a_cluster_with_no_worker_or_no_more_scheduler_ends_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr("rankeval.harness._execution.cluster._CONNECT_SECONDS", 60)
    with scheduler(tmp_path) as (address, process):
        with monkeypatch.context() as patch:
            patch.setattr("rankeval.harness._execution.cluster._WORKERLESS_SECONDS", 0.1)
            with pytest.raises(OSError, match="has had no worker"):
                run([Line()], scheduler=address)

        def kill_once_busy():
            with distributed.Client(address, set_as_default=False, timeout=60) as watcher:
                count = lambda dask_scheduler: len(dask_scheduler.tasks)  # noqa: E731
                zoo.wait_for(lambda: watcher.run_on_scheduler(count))
            process.kill()

        killer = threading.Thread(target=kill_once_busy)
        killer.start()
        with pytest.raises(OSError, match=r"run: the connection to the scheduler was lost\. With"):
            run([Line()], scheduler=address)
        killer.join()


def test_an_unreachable_scheduler_is_a_clear_error(monkeypatch):
    monkeypatch.setattr("rankeval.harness._execution.cluster._CONNECT_SECONDS", 0.5)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match=r"No Dask scheduler answers at 'tcp://127.0.0.1:"):
            run([Line()], scheduler=f"tcp://127.0.0.1:{reserved.getsockname()[1]}")


def test_a_scheduler_that_is_lost_is_one_line_of_a_command(tmp_path):
    (tmp_path / "closed").touch()
    command = ["-m", "rankeval", "bench", "--dataset", "diabetes", "--learner"]
    command += [f"harness_zoo:Gated(folder={str(tmp_path)!r})", "--scheduler"]
    with (
        scheduler(tmp_path) as (address, process),
        dask_process(tmp_path, "worker", address, "--nthreads", 1, env={}),
        zoo.start_python(*command, address, stderr=subprocess.PIPE, text=True) as bench,
    ):
        try:
            zoo.wait_for(lambda: zoo.pids_in(tmp_path))
            process.kill()
            lines = bench.communicate(timeout=120)[1].splitlines()
        finally:
            bench.kill()
    assert len(lines) == 1, lines
    assert (bench.returncode, "connection to the scheduler was lost" in lines[0]) == (2, True)
