"""How often 95% intervals hold the truth, and 5% tests reject a true null or find a real effect.

    python tests/benchmarks/coverage_simulation.py [TABLE ...] [--draws 2000] [--jobs 2]

It is seeded, and not timed. It exits with 1 if a rate of false findings passes its limit.
With `PYTHONPATH` set to a checkout of an earlier release, it gives that release's rates on
the same samples, and "-" for what that lacks.
"""

import argparse
import math
import sys
import warnings
from collections import namedtuple
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import rankeval as rk

LABELS = {
    "continuous": lambda z: z,
    "5 levels": lambda z: np.digitize(z, [-1.2, -0.4, 0.4, 1.2]),
    "60% zeros": lambda z: np.maximum(z - 0.25, 0),
    "two classes": lambda z: z > np.quantile(z, 0.6),
    "3% positives": lambda z: z > np.quantile(z, 0.97),
    "limits": lambda z: rk.Censored(np.minimum(z, end := np.linspace(-1, 2, len(z))), z < end),
}
WEIGHTS = {
    "lognormal": lambda random, n: random.lognormal(0, 2, n),
    "five": lambda random, n: np.where(np.arange(n) < 5, 1000.0, 1.0),
}
GOOD = 0.7  # a good score's correlation with the label, for an IAUC of 0.84
# `draw(random, correlations)` gives a label, a score for each correlation, and keywords.
Case = namedtuple("Case", "draw effect limit metric", defaults=(6.5, "iauc"))


def mixed(parts, correlations):
    rho = np.array(correlations)[:, None]
    return rho * parts[0] + np.sqrt(1 - rho**2) * parts[1:]


def rows(random, correlations, n, labels="continuous", weights=None):
    parts = random.normal(size=(1 + len(correlations), n))
    keywords = {"sample_weight": WEIGHTS[weights](random, n)} if weights else {}
    return LABELS[labels](parts[0]), mixed(parts, correlations), keywords


def clusters(random, correlations, sizes):
    """The rows of a cluster share 30% of their variance."""
    ids, count = np.repeat(np.arange(len(sizes)), sizes), 1 + len(correlations)
    parts = 0.7**0.5 * random.normal(size=(count, len(ids)))
    parts += 0.3**0.5 * random.normal(size=(count, len(sizes)))[:, ids]
    return parts[0], mixed(parts, correlations), {"cluster": ids}


def groups(random, correlations, sizes, per_cluster=1, **keywords):
    """With `per_cluster`, a score's skill varies from one cluster of groups to the next."""
    ids = np.repeat(np.arange(len(sizes)), sizes)
    y, scores, _ = rows(random, correlations, len(ids))
    if per_cluster > 1:
        keywords["cluster"] = ids // per_cluster
        scores += y * random.normal(0, 0.3, (len(scores), len(sizes)))[:, keywords["cluster"]]
    return y, scores, {"within": ids, **keywords}


def queries(random, correlations, count, size):
    """Each query has one relevant row, so a few queries hold most of a top metric's mean."""
    z, scores, keywords = groups(random, correlations, [size] * count)
    z = z.reshape(count, size)
    return (z == z.max(axis=1, keepdims=True)).ravel(), scores, keywords


def dates(random, correlations, count, horizon, lags="auto", assets=30):
    """Slow-moving scores, and labels that sum the next `horizon` days' returns."""
    paths = random.normal(size=(count + horizon, assets)).cumsum(axis=0)
    y = (paths[horizon:] - paths[:-horizon]).ravel() / horizon**0.5
    # Every score has the same lasting errors, for other assets, so that none is truly better.
    lasting = np.tile(random.normal(size=assets), (len(correlations), 1, 1))
    noise = random.permuted(lasting, axis=2)
    noise = (noise + 0.5 * random.normal(size=(len(noise), count, assets))) / 1.25**0.5
    days = np.repeat(np.datetime64("2020-01-01") + np.arange(count), assets)
    parts = np.vstack([y, noise.reshape(len(noise), -1)])
    return y, mixed(parts, correlations), {"within": days, "lags": lags}


def one(y, score, metric, within=None, **keywords):
    if within is None:
        return rk.estimate(y, score, metric, **keywords)
    return rk.by_group(y, score, within, metric, **keywords)


def levels(random, case):
    """A useless score against chance, two useless scores paired, and two good ones."""
    y, (a, b, c, d), keywords = case.draw(random, [0, 0, GOOD, GOOD])
    tests = [rk.compare(y, *pair, case.metric, **keywords) for pair in ((a, b), (c, d))]
    return [test.p_value < 0.05 for test in (one(y, a, case.metric, **keywords), *tests)]


def powers(random, case):
    """A score with some skill against chance, and against a useless one."""
    y, (a, b), keywords = case.draw(random, [case.effect, 0])
    tests = one(y, a, case.metric, **keywords), rk.compare(y, a, b, case.metric, **keywords)
    return [test.p_value < 0.05 for test in tests]


def coverage(random, metric, draw, labels, skill):
    y, (score,), keywords = draw(random, [skill])
    # With no chance level there is no permutation test to wait for.
    untested = replace(rk.get_metric(metric), chance=None)
    found = rk.estimate(label_for(metric, labels, y), score, untested, **keywords)
    return [found.low <= true_value(metric, labels, skill) <= found.high]


def label_for(metric, labels, z):
    y = LABELS[labels](z)
    return y > LABELS[labels](np.array(0.3)) if metric == "auc" else y


def many_scores(random, count, n):
    """Whether any of some useless scores beats chance or another score."""
    found, p_values = scored(random, [0] * count, n)
    return [(p_values < 0.05).any(), (found.differences.p_holm < 0.05).any()]


def one_among_many(random, count, n):
    return [scored(random, [3.5 / n**0.5] + [0] * (count - 1), n)[1][0] < 0.05]


def scored(random, correlations, n):
    y, scores, _ = rows(random, correlations, n)
    frame = pd.DataFrame(scores.T).add_prefix("s")
    found = rk.score_table(frame.assign(y=y), "y", list(frame))
    return found, found.estimates().get("p_holm", found.estimates().p_value)


def many_learners(random, count, folds):
    """Whether any of some equal learners is told from the best, and a worse one is.

    The folds are as alike as the corrected t takes them to be.
    """
    share = 1 / (folds - 1)
    values = random.normal(size=(count, folds)) + share**0.5 * random.normal(size=(count, 1))
    worse = values - (np.arange(count) == 0)[:, None] * 6 * (share + 1 / folds) ** 0.5
    p_null, p_real = (against_best(own, share) for own in (values, worse))
    return [(p_null < 0.05).any(), p_real[0] < 0.05]


def against_best(values, share):
    from rankeval.inference import fold_pairs, standings

    pairs = fold_pairs(list(map(str, range(len(values)))), values, share, 0.95)
    return standings(values.mean(axis=1), pairs, True, 0.95).p_leader


def rates(trial, draws):
    """Per cent of the draws, or None for a call that this version does not have."""
    warnings.simplefilter("ignore", rk.RankevalWarning)
    random = np.random.default_rng(0)
    try:
        return 100 * np.mean([trial(random) for _ in range(draws)], axis=0)
    except (rk.InputError, AttributeError, ImportError, TypeError) as error:
        print(error, file=sys.stderr)
        return None


@cache
def true_value(metric, labels, skill):
    z, (score,), _ = rows(np.random.default_rng(0), [skill], 1_000_000)
    return rk.get_metric(metric).function(label_for(metric, labels, z), score)


def of_rows(n, effect, limit=6.5, metric="iauc", **keywords):
    return Case(partial(rows, n=n, **keywords), effect, limit, metric)


UNEQUAL = [5, 5, 5, 10, 10, 10, 20, 20, 40, 75]
LEVELS = {
    "rows": {
        **{f"{n} rows": of_rows(n, min(2.5 / n**0.5, 0.9)) for n in (6, 10, 20, 50, 100, 250)},
        "20 rows, 5 levels": of_rows(20, 0.56, labels="5 levels"),
        "30 censored rows, `concordance`": of_rows(30, 0.5, metric="concordance", labels="limits"),
        "20 rows, `auc`": of_rows(20, 0.7, metric="auc", labels="two classes"),
        "150 rows, `iauc-uniform`": of_rows(150, 0.2, metric="iauc-uniform"),
        "400 rows, `auc` with 12 positives": of_rows(400, 0.3, metric="auc", labels="3% positives"),
        "200 rows, lognormal weights (σ = 2)": of_rows(200, 0.5, 7.5, weights="lognormal"),
        "200 rows, five weighted 1,000": of_rows(200, 0.9, 7.5, weights="five"),
    },
    "groups": {
        "5 clusters of 40 rows": Case(partial(clusters, sizes=[40] * 5), 0.6),
        "20 clusters of 10 rows": Case(partial(clusters, sizes=[10] * 20), 0.25),
        "10 clusters of 5 to 75 rows": Case(partial(clusters, sizes=UNEQUAL), 0.6),
        "4 groups of 30 rows": Case(partial(groups, sizes=[30] * 4), 0.35),
        "13 groups of 2 rows": Case(partial(groups, sizes=[2] * 13), 0.85),
        "10 groups of 5 to 75 rows, by size": Case(
            partial(groups, sizes=UNEQUAL, average="size"), 0.25
        ),
        "50 groups of 10 rows, `top_recall(k=1)`": Case(
            partial(groups, sizes=[10] * 50), 0.4, metric="top_recall(k=1)"
        ),
        "30 groups of 100 rows with one hit each, `ndcg`": Case(
            partial(queries, count=30, size=100), 0.25, metric="ndcg"
        ),
        "40 groups in 8 clusters": Case(partial(groups, sizes=[10] * 40, per_cluster=5), 0.3),
    },
    "dates": {
        "250 dates, 1-day labels": Case(partial(dates, count=250, horizon=1), 0.03),
        "250 dates, 20-day labels": Case(partial(dates, count=250, horizon=20), 0.12, 7.5),
        "60 dates, 12-day labels": Case(partial(dates, count=60, horizon=12), 0.25, math.inf),
        "250 dates, 20-day labels, `lags=20`": Case(
            partial(dates, count=250, horizon=20, lags=20), 0.12, math.inf
        ),
    },
}
SLOW = list(LEVELS["rows"])[-4:]  # They permute hundreds of rows, and get half the draws.
COVERED = {
    **{f"200 rows, {name}": (partial(rows, n=200), name, GOOD) for name in list(LABELS)[:3]},
    "20 clusters of 10 rows": (partial(clusters, sizes=[10] * 20), "continuous", GOOD),
    **{f"{n} rows": (partial(rows, n=n), "continuous", GOOD) for n in (50, 15)},
    "200 rows, IAUC 0.995": (partial(rows, n=200), "continuous", 0.99),
}
METRICS = ["iauc", "iauc-uniform", "concordance", "cma", "cpa", "spearman", "auc"]


def tables(draws):
    """Each table's columns, the limit on each rate, and each row's trials with their draws."""
    for name, cases in LEVELS.items():
        table = {}
        for row, case in cases.items():
            own = draws // 2 if row in SLOW else draws
            trials = {partial(levels, case=case): own, partial(powers, case=case): own // 4}
            table[row] = trials, [case.limit] * 3
        yield name, ["Useless", "Two useless", "Two good", "Power", "Paired power"], table

    table = {}
    for count, n in ((2, 500), (30, 500), (50, 200), (10, 30)):
        trials = {many_scores: draws // 4, one_among_many: draws // 10}
        trials = {partial(trial, count=count, n=n): own for trial, own in trials.items()}
        table[f"{count} scores, {n} rows"] = trials, [6.5, 6.5]
    yield "scores", ["Any beats chance", "Any pair differs", "Power"], table

    table = {}
    for count, folds in ((2, 5), (8, 10), (50, 10)):
        trials = {partial(many_learners, count=count, folds=folds): draws}
        table[f"{count} learners, {folds} folds"] = trials, [6.5]
    yield "learners", ["Any differs from the best", "Power"], table

    table = {}
    for row, (draw, labels, skill) in COVERED.items():
        trial = partial(coverage, draw=draw, labels=labels, skill=skill)
        table[row] = {partial(trial, metric=metric): draws // 2 for metric in METRICS}, []
    yield "coverage", [f"`{metric}`" for metric in METRICS], table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help="rows, groups, dates, scores, learners, coverage")
    parser.add_argument("--draws", type=int, default=2000)
    parser.add_argument("--jobs", type=int, default=-1)
    given, over = parser.parse_args(), []
    for name, columns, table in tables(given.draws):
        if given.tables and name not in given.tables:
            continue
        print(f"\n| {name} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
        results = Parallel(given.jobs, return_as="generator")(
            delayed(rates)(*trial) for trials, _ in table.values() for trial in trials.items()
        )
        for row, (trials, limits) in table.items():
            found = [next(results) for _ in trials]
            found = np.full(len(columns), np.nan) if found[0] is None else np.hstack(found)
            cells = ("-" if np.isnan(rate) else f"{rate:.1f}" for rate in found)
            print(f"| {row} | {' | '.join(cells)} |", flush=True)
            if (found[: len(limits)] > limits).any():
                over.append(row)
    return f"Over the limit: {'; '.join(over)}" if over else 0


if __name__ == "__main__":
    sys.exit(main())
