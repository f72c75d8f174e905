import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    y = rng.normal(size=240)
    return pd.DataFrame(
        {
            "y": y,
            **{name: y + rng.normal(0, noise, 240) for noise, name in enumerate("abc", 1)},
            "w": rng.uniform(0.5, 2, 240),
            "day": rng.permutation(pd.date_range("2025-01-01", periods=12).repeat(20)),
        }
    )
