"""Data sets that need no download. Each function returns ``X, y``."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rankeval._utils import check_count

__all__ = ["available", "diabetes", "friedman", "paper", "paper_function"]

_Floats = NDArray[np.float64]


def paper_function(x: ArrayLike) -> _Floats:
    """The regression function m(x) of Clémençon and Achab's experiment (arXiv:1801.05772).

    With z = 25(x − 0.5) and P = z²(z + 1)(z + 1.5)(z + 2), m(x) = (P(x) − P(0))/(P(1) − P(0)).

    >>> paper_function([0, 1]).tolist()
    [0.0, 1.0]
    """

    def polynomial(at: ArrayLike) -> _Floats:
        z = 25 * (np.asarray(at, dtype=np.float64) - 0.5)
        return z**2 * (z + 1) * (z + 1.5) * (z + 2)

    return (polynomial(x) - polynomial(0)) / (polynomial(1) - polynomial(0))


def paper(n: int = 1000, seed: int = 0) -> tuple[_Floats, _Floats]:
    """The paper's noiseless problem: one feature, and y = ``paper_function(x)``.

    Four rows in five fall in [0.415, 0.51], where the function oscillates by a few millionths.
    Squared error cannot see that window, and a ranking criterion can.

    >>> X, y = paper(100, seed=1)
    >>> X.shape, y.shape
    ((100, 1), (100,))
    """
    rng = np.random.default_rng(check_count("seed", seed, 0))
    edges = np.array([0, 0.415, 0.51, 1])
    piece = rng.choice(3, size=check_count("n", n, 1), p=[0.1, 0.8, 0.1])
    x = rng.uniform(edges[piece], edges[piece + 1])
    return x[:, None], paper_function(x)


def friedman(n: int = 1000, seed: int = 0) -> tuple[_Floats, _Floats]:
    """Friedman's first problem (five useful features of ten), with Student's t noise.

    The noise has 1.5 degrees of freedom, so its variance is infinite.
    """
    from sklearn.datasets import make_friedman1

    X, signal = make_friedman1(check_count("n", n, 1), random_state=check_count("seed", seed, 0))
    return X, signal + np.random.default_rng(seed).standard_t(1.5, size=n)


def diabetes() -> tuple[Any, _Floats]:
    """scikit-learn's diabetes data: a frame of 442 patients, and their disease a year later."""
    from sklearn.datasets import load_diabetes

    X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    return X, y.to_numpy(dtype=np.float64)


BUILT_IN: dict[str, Callable[[], tuple[Any, _Floats]]] = {
    "paper": paper,
    "friedman": friedman,
    "diabetes": diabetes,
}


def available() -> list[str]:
    """The names that ``benchmark`` takes as data sets.

    >>> available()
    ['paper', 'friedman', 'diabetes']
    """
    return list(BUILT_IN)
