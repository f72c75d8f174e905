"""Slow and obvious definitions, written from the formulas and sharing no code with the toolkit."""

import functools
import itertools

import numpy as np

import rankeval as rk


def agreement(s):
    """c[i, j] is 1 where s_i < s_j, and ½ where they are equal."""
    return (s[:, None] < s) + 0.5 * (s[:, None] == s)


def mid_ranks(values, w):
    return agreement(values).T @ w


def pair_weights(name, y, w):
    """W[i, j] for the pairs with y_i < y_j, and 0 for the others."""
    lower = y[:, None] < y
    levels = np.unique(y)
    if name in ("concordance", "auc") or len(levels) <= 2:
        amount = np.ones(lower.shape)
    elif name == "cma":
        amount = mid_ranks(y, w) - mid_ranks(y, w)[:, None]
    elif name == "cpa":
        amount = np.searchsorted(levels, y) - np.searchsorted(levels, y)[:, None]
    else:
        amount = 0
        for middle, weight in zip(y, w, strict=True):
            below, above = y < middle, y > middle
            if below.any() and above.any():
                odds = 1 if name == "iauc" else w[below].sum() * w[above].sum()
                amount = amount + np.outer(below, above) * weight / odds
    return np.outer(w, w) * lower * amount


def criterion(name, y, s, w):
    weights = pair_weights(name, y, w)
    return (weights * agreement(s)).sum() / weights.sum()


def triplet_iauc(y, s, w):
    c, right, total = agreement(s), 0, 0
    for i, k, j in itertools.permutations(range(len(y)), 3):
        if y[i] < y[k] < y[j]:
            right += w[i] * w[k] * w[j] * c[i, j]
            total += w[i] * w[k] * w[j]
    return right / total


def level_auc(y, s, w, level):
    keep = y != level
    return criterion("auc", y[keep] > level, s[keep], w[keep])


def tau(variant, y, s, w):
    pairs = np.triu(np.outer(w, w), 1)
    sy, ss = (2 * agreement(values) - 1 for values in (y, s))
    fewest = min(len(np.unique(y)), len(np.unique(s)))
    divisor = {
        "a": pairs.sum(),
        "b": np.sqrt((pairs * sy**2).sum() * (pairs * ss**2).sum()),
        "c": w.sum() ** 2 * (fewest - 1) / (2 * fewest),
    }
    return (pairs * sy * ss).sum() / divisor[variant]


def spearman(y, s, w):
    cov = np.cov(mid_ranks(y, w), mid_ranks(s, w), aweights=w, ddof=0)
    return cov[0, 1] / np.sqrt(cov[0, 0] * cov[1, 1])


CRITERIA = ["iauc", "iauc-uniform", "concordance", "cma", "cpa"]

# Each rank metric's name, options and definition.
DEFINITIONS = {
    **{name: (name, {}, functools.partial(criterion, name)) for name in CRITERIA},
    **{f"tau-{v}": ("kendall_tau", {"variant": v}, functools.partial(tau, v)) for v in "abc"},
    "spearman": ("spearman", {}, spearman),
}


def tie_breakings(s):
    """Every order of the rows in which the scores never rise."""
    blocks = [itertools.permutations(np.flatnonzero(s == own)) for own in np.unique(s)[::-1]]
    return [np.concatenate(order) for order in itertools.product(*blocks)]


def over_ties(value, gains, s):
    """The mean of a function of the gains, listed from the top, over all ways to break ties."""
    return np.mean([value(gains[order]) for order in tie_breakings(s)])


def in_top(n, k):
    """How much of each position is in the top."""
    return np.clip(k - np.arange(n), 0, 1)


def ndcg(gains, s, k):
    discounts = in_top(len(s), k) / np.log2(np.arange(len(s)) + 2)
    return over_ties(discounts.dot, gains, s) / discounts.dot(np.sort(gains)[::-1])


def top_recall(y, s, k):
    top = in_top(len(y), k)
    shares = np.array([over_ties(top.dot, row, y) for row in np.eye(len(y))])
    return over_ties(top.dot, shares, s) / over_ties(top.dot, shares, y)


def top_mean(gains, s, k):
    return over_ties(lambda listed: np.average(listed, weights=in_top(len(s), k)), gains, s)


def bedroc(active, s, alpha):
    """Truchon and Bayly's formula, by way of the robust initial enhancement."""
    n, share = len(s), active.mean()
    total = over_ties(np.exp(-alpha * np.arange(1, n + 1) / n).dot, active, s)
    rie = total / (share * (1 - np.exp(-alpha)) / (np.exp(alpha / n) - 1))
    scale = share * np.sinh(alpha / 2) / (np.cosh(alpha / 2) - np.cosh(alpha / 2 - alpha * share))
    return rie * scale + 1 / (1 - np.exp(alpha * (1 - share)))


def gini(y, s):
    """The area between the Lorenz curve and the diagonal, over that of the labels' own order."""

    def area(listed):
        return np.trapezoid(np.cumsum([0, *listed]) / y.sum(), dx=1 / len(y)) - 0.5

    return over_ties(area, y, s) / area(np.sort(y)[::-1])


# Each spec's definition, for labels that are not negative.
TOP_DEFINITIONS = {
    "ndcg": lambda y, s: ndcg(y, s, len(y)),
    "ndcg(k=2, gain='exponential')": lambda y, s: ndcg(2**y - 1, s, 2),
    "ndcg(top=0.45, gain='minmax')": lambda y, s: ndcg((y - min(y)) / np.ptp(y), s, 0.45 * len(y)),
    "top_recall(k=2)": lambda y, s: top_recall(y, s, 2),
    "top_recall(top=0.3)": lambda y, s: top_recall(y, s, 0.3 * len(y)),
    "enrichment(k=3)": lambda y, s: top_mean(y, s, 3) / y.mean(),
    "enrichment(level=0.05)": lambda y, s: top_mean(y > 0.05, s, len(y) / 10) / np.mean(y > 0.05),
    "spread(k=3)": lambda y, s: top_mean(y, s, 3) - top_mean(y, -s, 3),
    "spread(top=0.3)": lambda y, s: top_mean(y, s, 0.3 * len(y)) - top_mean(y, -s, 0.3 * len(y)),
    "bedroc(alpha=5, level=0.05)": lambda y, s: bedroc(y > 0.05, s, 5),
    "gini": gini,
}


def function(key):
    name, options, _ = DEFINITIONS[key]
    return functools.partial(rk.get_metric(name).function, **options)


def samples(count, largest=30, seed=0):
    """Small samples with and without ties and weights; `w` is None for no weights."""
    random = np.random.default_rng(seed)
    while count:
        n = random.integers(4, largest)
        y, s = (
            random.integers(0, random.integers(2, 9), n) * 0.1 if tied else random.normal(size=n)
            for tied in random.random(2) < 0.6
        )
        w = [None, random.integers(1, 4, n) * 1.0, random.exponential(size=n)][count % 3]
        if len(set(y)) > 1 and len(set(s)) > 1:
            count -= 1
            yield y, s, w


def ones(w, like):
    return np.ones(len(like)) if w is None else w
