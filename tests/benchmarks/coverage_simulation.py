"""How often 95% intervals hold the truth, and 5% tests reject a true null. Seeded; not timed."""

import sys
import warnings

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import norm, poisson

import rankeval as rk

DRAWS = int(sys.argv[1]) if len(sys.argv) > 1 else 4000
METRICS = ["iauc", "iauc-uniform", "concordance", "cma", "cpa", "kendall_tau", "spearman", "auc"]
LABELS = {
    "continuous": lambda z: z,
    "tied (5 levels)": lambda z: np.digitize(z, [-1.2, -0.4, 0.4, 1.2]),
    "zero-inflated (60%)": lambda z: np.maximum(z - 0.25, 0),
    "clustered (20 of 10)": lambda z: z,
    "counts (Poisson 2)": lambda z: poisson.ppf(norm.cdf(z), 2),
}


def draw(random, labels, n, noise, metric):
    """A label, two equally good scores, and the clusters if there are any."""
    parts, cluster = random.normal(size=(3, n)), None
    if labels.startswith("clustered"):
        cluster = np.arange(n) // 10
        parts = 0.7**0.5 * parts + 0.3**0.5 * random.normal(size=(3, n // 10))[:, cluster]
    y = LABELS[labels](parts[0])
    if metric == "auc":
        y = y > LABELS[labels](np.array(0.3))
    return y, parts[0] + noise * parts[1], parts[0] + noise * parts[2], cluster


def rates(labels, n, noise, metric):
    """Coverage, where no interval is a miss, and the paired test's rejections."""
    warnings.simplefilter("ignore", rk.RankevalWarning)
    random = np.random.default_rng(0)
    truth = rk.get_metric(metric).function(*draw(random, labels, 2_000_000, noise, metric)[:2])
    covered = rejected = 0
    for _ in range(DRAWS):
        y, a, b, cluster = draw(random, labels, n, noise, metric)
        found = rk.estimate(y, a, metric, cluster=cluster)
        covered += found.low <= truth <= found.high
        rejected += rk.compare(y, a, b, metric, cluster=cluster).p_value < 0.05
    return f"{100 * covered / DRAWS:.1f} / {100 * rejected / DRAWS:.1f}"


def overlapping(dates, horizon, lags):
    """Rejections for useless, slow-moving scores of labels that sum the next `horizon` days."""
    warnings.simplefilter("ignore", rk.RankevalWarning)
    random, assets, rejected = np.random.default_rng(0), 30, np.zeros(2)
    days = np.repeat(np.datetime64("2020-01-01") + np.arange(dates), assets)
    for _ in range(DRAWS // 2):
        paths = random.normal(size=(dates + horizon, assets)).cumsum(axis=0)
        y = (paths[horizon:] - paths[:-horizon]).ravel()
        a, b = (
            random.normal(size=(2, 1, assets)) + 0.5 * random.normal(size=(2, dates, assets))
        ).reshape(2, -1)
        tests = rk.by_group(y, a, days, lags=lags), rk.compare(y, a, b, within=days, lags=lags)
        rejected += [test.p_value < 0.05 for test in tests]
    return " / ".join(f"{100 * count / (DRAWS // 2):.1f}" for count in rejected)


def table(title, columns, rows, cell):
    print(f"\n{title}\n\n| | {' | '.join(map(str, columns))} |\n|{'---|' * (len(columns) + 1)}")
    for name, arguments in rows.items():
        cells = Parallel(-1)(delayed(cell)(*arguments, column) for column in columns)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    rows = {labels: (labels, 200, 1.0) for labels in LABELS}
    rows |= {f"continuous, n = {n}": ("continuous", n, 1.0) for n in (50, 15)}
    rows["continuous, IAUC 0.995"] = ("continuous", 200, 0.14)
    table("Coverage / rejections, in per cent; n = 200 unless stated", METRICS, rows, rates)
    rows = {f"{d:,} dates, {h}-day labels": (d, h) for d, h in ((250, 1), (250, 20), (1000, 20))}
    table("Rejections against chance / paired, by lags", [0, 5, 20, "auto"], rows, overlapping)
