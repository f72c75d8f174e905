"""The booster against CatBoost, and against an earlier release of itself.

Name parts to run only those: predict, fit, categorical, wide, fingerprints. `--release FOLDER` is a
checkout of that release, without which `fit` is left out. Each figure comes from a new process, in
which a small fit has first loaded the libraries and kernels. Memory is that process's peak.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import public_tables
from scipy import sparse
from sklearn.datasets import make_friedman1
from timing import faster, medians, verdict

PROJECT = Path(__file__).parents[2]
OURS = "rank-booster"


def friedman(rows):
    return make_friedman1(rows, 20, noise=1, random_state=0)


def text(rows):
    random = np.random.default_rng(0)
    codes, effects = random.integers(200, size=(rows, 20)), random.normal(size=(200, 20))
    names = np.array([f"level {k}" for k in range(200)], dtype=object)
    y = np.take_along_axis(effects, codes, 0)[:, :5].sum(axis=1) + random.normal(size=rows)
    return pd.DataFrame(names[codes]).add_prefix("c"), y


def numbers(rows):
    return make_friedman1(rows, 5000, noise=1, random_state=0)


def bits(rows):
    random = np.random.default_rng(0)
    X = sparse.csr_array(random.random((rows, 2048), np.float32) < 0.025, dtype=np.float32)
    return X, X[:, :60] @ random.normal(size=60) + 0.5 * random.normal(size=rows)


def here(learner, table, rows):
    """Fit and predict in this process, with whichever `learners` is on the path."""
    import learners

    made = {"friedman": friedman, "text": text, "numbers": numbers, "bits": bits}
    X, y = made[table](int(rows)) if table in made else public_tables.real_valued(table)[table]
    model = learners.create(learner)
    model.fit(*friedman(100))
    start = time.perf_counter()
    model.fit(X, y)
    figures = {"fit": time.perf_counter() - start}
    if table == "friedman":
        new = friedman(20_000)[0]
        figures |= medians({"predict": lambda: model.predict(new)}, rounds=5)
    return figures | {"GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9}


def run(learner, table, rows=0, folder=PROJECT):
    command = [sys.executable, __file__, "--here", learner, table, str(rows)]
    environment = os.environ | {"PYTHONPATH": str(folder)}
    return json.loads(subprocess.check_output(command, env=environment))


def predict(release):
    for rows in (2000, 20_000):
        runs = {name: run(name, "friedman", rows) for name in (OURS, "catboost")}
        if release:
            runs["release"] = run(OURS, "friedman", rows, release)
        seconds = {name: own["predict"] for name, own in runs.items()}
        work = f"predict 20,000 rows after a fit on {rows:,}"
        if release:
            faster(work, seconds, OURS, ["release"], 5)
        print(f"       {work}: {seconds[OURS]:.3g} s, CatBoost {seconds['catboost']:.3g} s")


def fit(release):
    small = [(name, 0) for name in ("Auto", "ncbirths", "meap01", "ames", "RainIbk")]
    large = [("CPS1988", 0), ("diamonds", 0), ("friedman", 20_000), ("friedman", 200_000)]
    for table, rows in (small + large) * bool(release):
        now, then = (run(OURS, table, rows, folder)["fit"] for folder in (PROJECT, release))
        work, most = f"fit {table} {rows or ''}", 3 if (table, rows) in small else 1
        verdict(f"{work}, over the release's time", now / then, most=most, detail=f"[{now:.3g} s]")


def against_catboost(table, rows):
    runs = {name: run(name, table, rows) for name in (OURS, "catboost", "ridge")}
    seconds = {name: own["fit"] for name, own in runs.items()}
    faster(f"fit {rows:,} rows of {table}", seconds, OURS, ["catboost"], 1)
    for name in (OURS, "ridge"):
        verdict(f"GB for {name}", runs[name]["GB"], most=1)


PARTS = {
    "predict": predict,
    "fit": fit,
    "categorical": lambda _: [against_catboost("text", rows) for rows in (20_000, 100_000)],
    "wide": lambda _: against_catboost("numbers", 1000),
    "fingerprints": lambda _: against_catboost("bits", 5000),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--release")
    parser.add_argument("--here", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.here:
        print(json.dumps(here(*arguments.here)))
    else:
        for part in arguments.parts:
            PARTS[part](arguments.release)
