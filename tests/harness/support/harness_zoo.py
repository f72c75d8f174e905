"""Learners that spy, misbehave or wait, and small data for them. Workers import this by name."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import joblib
import numba
import numpy as np
import psutil
from sklearn import get_config, set_config
from sklearn.base import BaseEstimator
from threadpoolctl import threadpool_info, threadpool_limits

from rankeval.harness import benchmark

ROOT = Path(__file__).parents[3]
SECONDS = ["fit_seconds", "predict_seconds", "tune_seconds"]
SEEN = []


def linear(n=60, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    return X, X[:, 0] + 0.5 * X[:, 1] + rng.normal(size=n)


def run(learners, datasets=None, **options):
    return benchmark(
        learners, linear() if datasets is None else datasets, progress=False, **options
    )


def gated_study(folder, **options):
    learner = Gated(str(folder), after=3, hold_gil=sys.platform == "linux")
    return run({"gated": learner}, cv=5, repeats=6, **options)


def numbers(result):
    """The folds without their timings."""
    return result.folds.drop(columns=SECONDS)


def wait_for(condition, seconds=120):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return found


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def pids_in(folder):
    return [int(path.stem) for path in Path(folder).glob("*.pid")]


def start_python(*arguments, **options):
    path = os.pathsep.join([str(ROOT), str(Path(__file__).parent)])
    environment = {**os.environ, "PYTHONPATH": path, **options.pop("env", {})}
    return subprocess.Popen([sys.executable, *map(str, arguments)], env=environment, **options)


class Line(BaseEstimator):
    """Least squares, plus seeded noise."""

    def __init__(self, noise=0.0, random_state=None):
        self.noise = noise
        self.random_state = random_state

    def fit(self, X, y):
        self.coef_ = np.linalg.lstsq(np.asarray(X, dtype=float), y)[0]
        return self

    def predict(self, X):
        noise = np.random.default_rng(self.random_state).normal(size=len(X))
        return np.asarray(X, dtype=float) @ self.coef_ + self.noise * noise


class GlobalNoise(Line):
    def predict(self, X):
        return np.random.normal(size=len(X))


class Spy(BaseEstimator):
    """Records all that it is shown. Its frames carry each row's position in the column "id"."""

    def __init__(self, knob=0, random_state=None):
        self.knob = knob
        self.random_state = random_state

    def fit(self, X, y, sample_weight=None, groups=None):
        self.seen_ = {"X": X, "y": y, "weights": sample_weight, "groups": groups, "model": self}
        SEEN.append(self.seen_)
        return self

    def predict(self, X):
        self.seen_["test"] = X
        return X["x"].to_numpy() * self.knob


class RoleSpy(Spy):
    def fit(self, X, y, sample_weight=None, groups=None, *, split_by=None, time=None, gap=0):
        super().fit(X, y, sample_weight, groups)
        self.seen_ |= {"split_by": split_by, "time": time, "gap": gap}
        return self


class Bad(Line):
    """Misbehaves when it is tested on the row whose first feature is ``on`` (None: always)."""

    def __init__(self, how, on=None, folder=None):
        super().__init__()
        self.how, self.on, self.folder = how, on, folder

    def predict(self, X):
        scores = super().predict(X)
        if self.on is not None and self.on not in X[:, 0]:
            return scores
        if self.folder is not None:
            helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
            for pid in (os.getpid(), helper.pid):
                Path(self.folder, f"{pid}.pid").touch()
        return getattr(self, f"_{self.how}")(scores)

    def _raise(self, scores):
        raise RuntimeError("out of luck")

    def _nan(self, scores):
        return np.where(scores == scores.max(), np.nan, scores)

    def _short(self, scores):
        return scores[1:]

    def _wide(self, scores):
        return np.c_[scores, scores]

    def _text(self, scores):
        return scores.astype(str)

    def _quit(self, scores):
        sys.exit(4)

    def _exit(self, scores):
        os._exit(3)

    def _kill(self, scores):
        os.kill(os.getpid(), signal.SIGKILL)

    def _hang(self, scores):
        time.sleep(600)

    def _meddle(self, scores):
        threadpool_limits(2)
        np.seterr(all="raise")
        set_config(transform_output="pandas")
        return scores

    def _chatter(self, scores):
        print("chatter")
        os.write(1, b"more chatter\n")
        return scores + len(sys.stdin.read())


class Gated(Line):
    """Once ``after`` fits have begun, each waits for as long as the file "closed" exists."""

    def __init__(self, folder, after=0, hold_gil=False, random_state=None):
        super().__init__(1.0, random_state)
        self.folder, self.after, self.hold_gil = folder, after, hold_gil

    def fit(self, X, y):
        folder = Path(self.folder)
        earlier = len(list(folder.glob("*.fit")))
        (folder / f"{os.getpid()}-{time.monotonic_ns()}.fit").touch()
        if earlier >= self.after and (folder / "closed").exists():
            (folder / f"{os.getpid()}.pid").touch()
            if self.hold_gil:
                ctypes.PyDLL(None).sleep(600)
            wait_for(lambda: not (folder / "closed").exists())
        return super().fit(X, y)


class WorkerKiller(Line):
    """Kills the Dask worker above it. Workers that the tests start carry ``mark``."""

    def __init__(self, mark):
        super().__init__()
        self.mark = mark

    def fit(self, X, y):
        assert os.environ.get("RANKEVAL_TEST_WORKER") == self.mark
        os.kill(os.getppid(), signal.SIGKILL)
        time.sleep(600)


class Inspector(Line):
    """Scores every row with the largest thread count that it finds in its process."""

    def predict(self, X):
        assert (np.geterr()["divide"], get_config()["transform_output"]) == ("warn", "default")
        pools = [pool["num_threads"] for pool in threadpool_info()]
        return np.full(len(X), max(*pools, joblib.cpu_count(), numba.config.NUMBA_NUM_THREADS))


class Compiling(Line):
    def fit(self, X, y):
        numba.njit(lambda: 1)()
        return super().fit(X, y)
