import os

import pytest

os.environ.setdefault("MPLBACKEND", "Agg")
# OpenMP threads wait by spinning, which slows a small fit a hundredfold when tests share the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture
def registries(monkeypatch):
    """Forget, after the test, the metrics and learners that it registers."""
    from learners._registry import names as learners
    from rankeval.metrics import _registry as metrics

    monkeypatch.setattr(metrics, "_METRICS", dict(metrics._METRICS))
    monkeypatch.setattr(learners, "_REGISTERED", dict(learners._REGISTERED))
