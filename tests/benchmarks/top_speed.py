"""The top-of-list metrics against their peers. Name parts to run only those, as in `... groups`."""

import os
import sys
import tracemalloc
from functools import partial
from unittest.mock import patch

import numpy as np
from scipy import stats
from sklearn.metrics import ndcg_score
from timing import faster, medians, verdict

import rankeval as rk

MILLION = 1_000_000


def sample(n):
    z, noise = np.random.default_rng(0).normal(size=(2, n))
    return np.exp(z / 2), z + noise


def values():
    y, s = sample(MILLION)
    assert np.isclose(rk.ndcg(y, s), ndcg_score([y], [s]))
    ours = {"ndcg": lambda: rk.ndcg(y, s), "gini": lambda: rk.gini(y, s)}
    seconds = medians(ours | {"ndcg_score": lambda: ndcg_score(y[None], s[None])})
    for name in ours:
        faster(f"{name}, {MILLION:,} rows", seconds, name, ["ndcg_score"], 5)


def groups():
    y, s = sample(MILLION)
    y, queries = np.minimum(y.round(), 4), np.repeat(np.arange(10_000), 100)
    calls = {
        "by_group": lambda: rk.by_group(y, s, queries, "ndcg(k=10)").mean,
        "ndcg_score": lambda: ndcg_score(y.reshape(-1, 100), s.reshape(-1, 100), k=10),
    }
    assert np.isclose(*(call() for call in calls.values()))
    faster("ndcg(k=10), 10,000 queries of 100", medians(calls), "by_group", ["ndcg_score"], 10)


def intervals():
    y, s = sample(100_000)
    settings = {"n_resamples": 1000, "paired": True, "method": "percentile", "batch": 10}
    for spec in ("ndcg(top=0.1)", "enrichment"):
        calls = {
            "estimate": partial(rk.estimate, y, s, spec),
            "SciPy": partial(stats.bootstrap, (y, s), rk.get_metric(spec).function, **settings),
        }
        calls["estimate"]()
        seconds = medians(calls, rounds=3, warm=False)
        faster(f"estimate of {spec}, 100,000 rows", seconds, "estimate", ["SciPy"], 5)


def peak_bytes(call):
    """On one thread, since the peak of two depends on how they happen to overlap."""
    tracemalloc.start()
    with patch.dict(os.environ, OMP_NUM_THREADS="1"):
        call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def growth():
    """n log n grows 11.7 times from 1e6 to 1e7 rows. Leaving the cache can double that."""
    samples = {n: sample(n) for n in (MILLION, 10 * MILLION)}
    for metric in (rk.ndcg, rk.gini):
        calls = {n: partial(metric, *rows) for n, rows in samples.items()}
        small, large = medians(calls, rounds=5).values()
        verdict(f"{metric.__name__}, growth in time to 1e7 rows", large / small, most=23)
        small, large = map(peak_bytes, calls.values())
        detail = f"[{large / 1e7:.0f} bytes a row]"
        verdict(f"{metric.__name__}, growth in memory", large / small, most=10.1, detail=detail)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (values, groups, intervals, growth)}
    for name in sys.argv[1:] or parts:
        parts[name]()
