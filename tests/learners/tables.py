import numpy as np
import pandas as pd


def houses(n, seed=0):
    """A made-up table with every kind of column, gaps, and a skewed label."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "area": random.normal(100, 25, n).round(),
            "town": random.choice(["Ash", "Elm", "Fir", "Oak", "Yew"], n),
            "state": pd.Categorical.from_codes(
                random.integers(0, 3, n), ["poor", "fair", "good"], True
            ),
            "sold": np.datetime64("2020-01-01", "s") + random.integers(0, 900, n) * 86_400,
            "garden": random.random(n) < 0.5,
            "noise": random.normal(size=n),
        }
    )
    level = X.area / 50 + 0.4 * X.town.isin(["Elm", "Yew"]) + 0.2 * X.state.cat.codes
    level += 0.3 * (X.sold > "2021-03-01") + 0.15 * random.normal(size=n)
    for name in ("area", "town", "sold"):
        X[name] = X[name].mask(random.random(n) < 0.04)
    return X, 1e4 * np.exp(level.to_numpy())
