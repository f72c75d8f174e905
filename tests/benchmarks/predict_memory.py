"""The peak memory of `rankeval predict` on five million rows, over their features as floats."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import verdict

ROWS = 5_000_000
# In a process of its own, since a child's peak starts from its parent's.
MAKE = """
import sys, numpy as np, polars as pl, learners
rows, count = map(int, sys.argv[1:])
random = np.random.default_rng(0)
X = pl.DataFrame({f"x{k}": random.normal(size=rows).round(6) for k in range(count - 1)})
towns = pl.Series([f"town {k}" for k in range(50)])
X = X.with_columns(town=towns.sample(rows, with_replacement=True))
X.with_row_index("id").write_csv("new.csv")
y = X["x0"][:2000] + random.normal(size=2000)
learners.save(learners.RankBooster().fit(X[:2000], y), "model.json")
learners.load("model.json").predict(X[:9])
"""
PREDICT = "-m rankeval predict model.json new.csv --keep id --output out.csv"

for count in map(int, sys.argv[1:] or [5, 10, 20]):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-c", MAKE, str(ROWS), str(count)], cwd=folder, check=True)
        child = subprocess.Popen([sys.executable, *PREDICT.split()], cwd=folder)
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        assert Path(folder, "out.csv").read_bytes().count(b"\n") == ROWS + 1
        peak = usage.ru_maxrss * 1024
        detail = f"[{peak / 1e6:.0f} MB, {usage.ru_utime:.0f} s of processor time]"
        verdict(f"{count} features", peak / (8 * ROWS * count), most=3, detail=detail)
