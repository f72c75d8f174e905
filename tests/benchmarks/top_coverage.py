"""How often the 95% intervals of the top-of-list metrics hold the truth.

The truth is a metric's mean over many samples of the same size, since the NDCG of a list depends
on its length. Each cell gives the coverage in percent, and * where most samples drew a warning.
"""

import argparse

import numpy as np

import rankeval as rk
from rankeval.exceptions import collecting
from rankeval.inference._design import Design
from rankeval.inference._leaderboard import sampling_of
from rankeval.metrics import measure_each, quantile_mean

# Each label is a function of a standard normal, which has a correlation of 0.6 with the score.
LABELS = {
    "normal": lambda z: z + 7,
    "grades": lambda z: np.digitize(z, [0, 0.7, 1.3, 2]) * 1.0,
    "10% hits": lambda z: (z > 1.2816) * 1.0,
    "2% hits": lambda z: (z > 2.0537) * 1.0,
    "lognormal": np.exp,
    "claims": lambda z: np.expm1(np.maximum(z - 1, 0) * 1.5),
}


def metrics(top):
    specs = [f"{name}(top={top})" for name in ("ndcg", "top_recall", "enrichment", "spread")]
    specs += [f"ndcg(top={top}, gain='minmax')", f"bedroc(alpha={2 / top:g})"]
    specs += ["ndcg", "gini", "pearson", "mae"] * (top == 0.1)
    count = round(1 / top)
    places = {"middle": count // 2, "highest": count - 1}
    quantiles = {
        f"{name} of {count} quantiles": quantile_mean(at, count) for name, at in places.items()
    }
    return {spec: rk.get_metric(spec) for spec in specs} | quantiles


def coverage(metric, label, rows, draws, design):
    """`estimate`'s interval, without its test against chance, which can take far longer."""
    random, values, ends, warned = np.random.default_rng(0), [], [], 0
    for draw in range(3 * draws):
        z, noise = random.normal(size=(2, rows))
        (measured,) = measure_each(metric, LABELS[label](z), {"s": 0.6 * z + 0.8 * noise})
        with collecting():
            values.append(measured.value())
        if draw < draws:
            sampling = sampling_of({"": measured}, design)
            ends.append(sampling.interval(0, 0.95))
            warned += bool(sampling.notes())
    truth, (low, high) = np.nanmean(values), np.transpose(ends)
    held = ((low <= truth) & (truth <= high))[~np.isnan(low)]
    return f"{100 * held.mean():.1f}{'*' if warned > draws / 2 else ' '}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=500)
    parser.add_argument("--tops", type=float, nargs="+", default=[0.1, 0.04, 0.02])
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--method", default="auto")
    given = parser.parse_args()
    settings = (given.rows, given.draws, Design(method=given.method, n_resamples=400))
    print(f"{'':32}" + "".join(f"{label:>11}" for label in LABELS))
    for name, metric in (item for top in given.tops for item in metrics(top).items()):
        cells = [
            coverage(metric, label, *settings)
            if "hits" in label or metric.label_kind != "classes"
            else ""
            for label in LABELS
        ]
        print(f"{name:32}" + "".join(f"{cell:>11}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
