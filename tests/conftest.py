import os

import pytest

os.environ.setdefault("MPLBACKEND", "Agg")


@pytest.fixture
def registries(monkeypatch):
    """Forget, after the test, the metrics and learners that it registers."""
    from learners import _registry as learners
    from rankeval.metrics import _registry as metrics

    monkeypatch.setattr(metrics, "_METRICS", dict(metrics._METRICS))
    monkeypatch.setattr(learners, "_REGISTERED", dict(learners._REGISTERED))
