"""From standard errors to intervals and p-values, for many quantities at once."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from rankeval._utils import Floats

# A smaller standard error, relative to the values, is rounding.
ZERO = 1e-12
Bounds = tuple[float, float]
UNBOUNDED = (-math.inf, math.inf)


class Tests(NamedTuple):
    """Some quantities, each with its standard error, interval and two-sided p-value."""

    value: Floats
    se: Floats
    low: Floats
    high: Floats
    p_value: Floats

    def first(self) -> tuple[float, float, float, float, float]:
        value, se, low, high, p_value = (column.item(0) for column in self)
        return value, se, low, high, p_value


def critical(confidence: ArrayLike, df: ArrayLike = math.inf) -> Floats:
    """The two-sided critical value of Student's t, or of the normal where `df` is infinite."""
    return np.asarray(special.stdtrit(np.asarray(df, float), (1 + np.asarray(confidence)) / 2))


def two_sided(statistic: ArrayLike, df: ArrayLike = math.inf) -> Floats:
    """The two-sided p-value of a t or z statistic."""
    return np.asarray(2 * special.stdtr(np.asarray(df, float), -np.abs(statistic)))


def t_tests(
    value: Floats, se: Floats, df: ArrayLike, null: float, bounds: Bounds, confidence: float
) -> Tests:
    """`value ± t · se`, cut off at the bounds. A standard error of 0 supports no conclusion."""
    usable = np.where(se > 0, se, np.nan)
    margin = critical(confidence, df) * usable
    low, high = np.clip([value - margin, value + margin], *bounds)
    return Tests(value, se, low, high, two_sided((value - null) / usable, df))


def curved_tests(
    value: Floats, se: Floats, df: ArrayLike, null: float, bounds: Bounds, confidence: float
) -> Tests:
    """`t_tests` on the logit scale, or the log scale if there is no upper bound.

    An interval then stays in range, and leans away from the nearer bound as the noise does.
    """
    least, most = bounds
    if least == -math.inf:
        return t_tests(value, se, df, null, bounds, confidence)
    # A value on a bound has no place on that scale, and no spread either.
    inside = np.where((least < value) & (value < most), value, np.nan)
    slope = 1 / (inside - least) + 1 / (most - inside)
    is_logit = most < math.inf
    width, there, back = (
        (most - least, special.logit, special.expit) if is_logit else (1, np.log, np.exp)
    )
    with np.errstate(divide="ignore", over="ignore"):
        centre, against = there((inside - least) / width), float(there((null - least) / width))
        found = t_tests(centre, se * slope, df, against, UNBOUNDED, confidence)
        low, high = least + width * back([found.low, found.high])
    return Tests(value, se, low, high, found.p_value)


def skewed_tests(
    value: Floats, se: Floats, df: ArrayLike, null: float, skew: float, confidence: float
) -> Tests:
    """`t_tests` for an unbounded value, with a longer arm on the side of its long tail.

    That arm is q·se·(1 + |skew|·q/3), from the first term of t's Cornish–Fisher expansion.
    """
    usable, q, bend = np.where(se > 0, se, np.nan), critical(confidence, df), np.abs(skew) / 3
    below, above = (q * usable * (1 + bend * np.abs(q) * side) for side in (skew < 0, skew > 0))
    z = (null - value) / usable
    z = np.where(z * skew > 0, 2 * z / (1 + np.sqrt(1 + 4 * bend * np.abs(z))), z)
    return Tests(value, se, value - below, value + above, two_sided(z, df))


def difference_bounds(bounds: Bounds) -> Bounds:
    return bounds[0] - bounds[1], bounds[1] - bounds[0]


def effective_count(weights: Floats) -> float:
    """Kish's (Σw)² / Σw²: how many equal weights would give a mean that is as precise."""
    shares = weights / weights.sum()
    return 1 / float(shares @ shares)


def decimals(low: float, high: float, value: float = 1.0) -> int:
    """Four, or enough to tell an interval's ends apart; with no interval, to show the value."""
    size = high - low if low < high else abs(value)
    return max(4, 1 - math.floor(math.log10(size))) if 1e-30 < size < math.inf else 4


def describe(low: float, high: float, confidence: float) -> str:
    if math.isnan(low):
        return "no interval"
    digits = decimals(low, high)
    return f"{confidence * 100:g}% interval {low:.{digits}f} to {high:.{digits}f}"
