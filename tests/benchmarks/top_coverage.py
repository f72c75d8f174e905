"""How often the 95% intervals of the top-of-list metrics hold the truth.

The truth is a metric's mean over many samples of the same size, since the NDCG of a list depends
on its length. Each cell gives the coverage in percent, and * where most samples drew a warning.
"""

import argparse

import numpy as np

import rankeval as rk
from rankeval.exceptions import collecting

# Each label is a function of a standard normal, which has a correlation of 0.6 with the score.
LABELS = {
    "normal": lambda z: z + 6,
    "grades": lambda z: np.digitize(z, [0, 0.7, 1.3, 2]) * 1.0,
    "10% hits": lambda z: (z > 1.2816) * 1.0,
    "2% hits": lambda z: (z > 2.0537) * 1.0,
    "lognormal": np.exp,
    "claims": lambda z: np.expm1(np.maximum(z - 1, 0) * 1.5),
}


def specs(top):
    cut = [f"{name}(top={top})" for name in ("ndcg", "top_recall", "enrichment", "spread")]
    cut += [f"ndcg(top={top}, gain='minmax')", f"bedroc(alpha={2 / top:g})"]
    return cut + ["ndcg", "gini", "pearson", "mae"] * (top == 0.1)


def draw(random, label, rows, spec):
    z, noise = random.normal(size=(2, rows))
    y = LABELS[label](z)
    return (y > y.min() if spec.startswith("bedroc") else y), 0.6 * z + 0.8 * noise


def coverage(spec, label, rows, draws, method):
    random, metric = np.random.default_rng(0), rk.get_metric(spec)
    with collecting():
        values = [metric.function(*draw(random, label, rows, spec)) for _ in range(4 * draws)]
    truth, held, warned = np.nanmean(values), [], 0
    for seed in range(draws):
        with collecting() as notes:
            found = rk.estimate(*draw(random, label, rows, spec), spec, method=method, seed=seed)
        warned += bool(notes)
        if found.low == found.low:
            held.append(found.low <= truth <= found.high)
    return f"{100 * np.mean(held):.1f}{'*' if warned > draws / 2 else ' '}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=500)
    parser.add_argument("--tops", type=float, nargs="+", default=[0.1, 0.04, 0.02, 0.01])
    parser.add_argument("--draws", type=int, default=2000)
    parser.add_argument("--method", default="auto")
    given = parser.parse_args()
    print(f"{'':32}" + "".join(f"{label:>11}" for label in LABELS))
    for spec in (spec for top in given.tops for spec in specs(top)):
        cells = [
            coverage(spec, label, given.rows, given.draws, given.method)
            if "hits" in label or not spec.startswith("bedroc")
            else ""
            for label in LABELS
        ]
        print(f"{spec:32}" + "".join(f"{cell:>11}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
