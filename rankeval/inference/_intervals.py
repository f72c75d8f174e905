"""From a standard error to an interval and a p-value, and Holm's correction."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from rankeval._utils import Floats
from rankeval.exceptions import Note

# A smaller standard error is rounding.
ZERO = 1e-12


def warn_if_dominated(sizes: Floats, units: str) -> None:
    """A unit that decides the value cannot also show how far the value is from the truth."""
    shares = sizes / sizes.sum()
    effective = 1 / float((shares**2).sum())
    if effective < min(10, len(sizes) / 3):
        Note(
            "unequal-units",
            "The {count:,} {units} are so unequal in size that they count as about "
            "{effective:.1f}. The standard error is too small, and p-values are too low.",
            count=len(sizes),
            units=units,
            effective=effective,
        ).warn()


def warn_of_no_spread(subject: str) -> None:
    Note(
        "no-spread",
        "The standard error of {subject} is zero on these data, as happens with a perfect or "
        "constant score or very few rows. That is not certainty, so no interval is given.",
        subject=subject,
    ).warn()


def critical(confidence: float, df: float = math.inf) -> float:
    """The two-sided critical value of Student's t, or of the normal where `df` is infinite."""
    return float(special.stdtrit(df, (1 + confidence) / 2))


def two_sided(statistic: float, df: float = math.inf) -> float:
    """The two-sided p-value of a t or z statistic."""
    return float(2 * special.stdtr(df, -abs(statistic)))


def plain_interval(value: float, margin: float, bounds: tuple[float, float]) -> tuple[float, float]:
    """`value ± margin`, cut off at the bounds."""
    return max(value - margin, bounds[0]), min(value + margin, bounds[1])


def on_logit_scale(
    value: float, se: float, null: float, bounds: tuple[float, float], confidence: float, df: float
) -> tuple[float, float, float]:
    """An interval that is symmetric on the logit scale, and the p-value that agrees with it."""
    least, width = bounds[0], bounds[1] - bounds[0]
    centre, against = special.logit((np.array([value, null]) - least) / width)
    se *= 1 / (value - least) + 1 / (bounds[1] - value)
    low, high = least + width * special.expit(centre + np.r_[-se, se] * critical(confidence, df))
    return float(low), float(high), two_sided((centre - against) / se, df)


def holm(p_values: ArrayLike) -> Floats:
    """Holm's step-down correction. A NaN stays NaN, and does not count as a test."""
    raw = np.asarray(p_values, dtype=np.float64)
    tests = int(np.count_nonzero(~np.isnan(raw)))
    order = np.argsort(raw)[:tests]
    adjusted = np.full(len(raw), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(raw[order] * np.arange(tests, 0, -1)), 1)
    return adjusted


def describe(low: float, high: float, confidence: float) -> str:
    """An interval in words, with enough digits to tell its ends apart."""
    if math.isnan(low):
        return "no interval"
    digits = max(4, 1 - math.floor(math.log10(high - low))) if low < high < math.inf else 4
    return f"{confidence * 100:g}% interval {low:.{digits}f} to {high:.{digits}f}"
