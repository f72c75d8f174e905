"""How often 95% intervals on censored times hold the value of two million rows."""

import numpy as np

import rankeval as rk
from rankeval.exceptions import collecting

DRAWS = 2000
SPECS = [
    "concordance",
    "concordance(time_weights='uno', horizon=4)",
    "concordance(time_weights='uno')",
    "iauc(horizon=4)",
    "iauc",
    "iauc-uniform(horizon=4)",
]


def draw(rows, random):
    """Lognormal times, censored at exponential times."""
    s = random.normal(size=rows)
    times, ends = np.exp(s + random.normal(size=rows)), random.exponential(3, rows)
    return rk.Censored(np.minimum(times, ends), event=times <= ends), s


def main():
    random = np.random.default_rng(0)
    population = draw(2_000_000, random)
    for spec in SPECS:
        truth, shares = rk.get_metric(spec).function(*population), []
        for rows in (100, 500):
            with collecting():
                found = [rk.estimate(*draw(rows, random), spec) for _ in range(DRAWS)]
            shares.append(f"{np.mean([own.low <= truth <= own.high for own in found]):.1%}")
        print(f"{spec:45} {truth:.3f}", *shares, flush=True)


if __name__ == "__main__":
    main()
