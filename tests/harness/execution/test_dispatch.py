"""Work that was meant for other machines is never done on this one."""

import sys

import joblib
import pytest
from harness_zoo import Line, run
from joblib.parallel import ParallelBackendBase

from rankeval.exceptions import InputError
from rankeval.harness._execution import dispatch


class RanHereError(Exception):
    pass


class Elsewhere(ParallelBackendBase):
    """Another library's backend, or Dask's after its attributes were renamed."""

    def effective_n_jobs(self, n_jobs):
        return 2

    def submit(self, func, callback=None):
        raise NotImplementedError

    apply_async = submit


@pytest.fixture(autouse=True)
def _notice_a_local_run(monkeypatch):
    def refuse(*_):
        raise RanHereError

    monkeypatch.setattr(dispatch, "Pool", refuse)


@pytest.mark.parametrize("name", ["loky", "multiprocessing", "sequential", "threading"])
def test_a_local_backend_runs_here(name):
    with joblib.parallel_config(backend=name), pytest.raises(RanHereError):
        run([Line()])


def test_an_unknown_backend_is_refused_by_name():
    pytest.importorskip("distributed")
    with joblib.parallel_config(Elsewhere()), pytest.raises(InputError, match=r"Elsewhere.*client"):
        run([Line()])


def test_a_cluster_that_cannot_be_imported_is_refused_with_the_cause(monkeypatch):
    monkeypatch.setitem(sys.modules, "rankeval.harness._execution.cluster", None)
    with joblib.parallel_config(Elsewhere()), pytest.raises(InputError, match=r"needs Dask \(.+\)"):
        run([Line()])
