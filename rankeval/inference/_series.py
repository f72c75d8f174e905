"""The mean of per-group values, with a standard error that allows for overlap between dates."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rankeval._utils import Floats, check_count
from rankeval.exceptions import InputError, Note, either, option
from rankeval.inference._intervals import (
    ZERO,
    critical,
    plain_interval,
    two_sided,
    warn_if_dominated,
)

Lags = int | Literal["auto"]


@dataclass(frozen=True)
class SeriesMean:
    mean: float
    se: float
    lags: int
    count: int

    def infer(
        self, confidence: float, bounds: tuple[float, float], null: float | None
    ) -> tuple[float, float, float, float]:
        """The interval, and t and its p-value against `null`."""
        if not self.se > 0:
            return math.nan, math.nan, math.nan, math.nan
        # Each lag makes the standard error itself less certain.
        df = max((self.count - 1) / (self.lags + 1), min(self.count - 1, 2))
        margin = critical(confidence, df) * self.se
        t = math.nan if null is None else (self.mean - null) / self.se
        return *plain_interval(self.mean, margin, bounds), t, two_sided(t, df)


def check_lags(lags: Lags) -> None:
    if isinstance(lags, str) and lags != "auto":
        raise InputError.of("{@lags} must be 'auto' or a whole number; got {lags!r}.", lags=lags)
    if lags != "auto":
        check_count(option("lags"), lags, 0)


def series_mean(
    values: Floats, sizes: Floats | None, lags: Lags, are_dates: bool, scale: float = 0.0
) -> SeriesMean:
    """Newey and West's standard error, with Bartlett weights, times T / (T − 1).

    Where the values are differences, `scale` is the size of what was subtracted.
    """
    count = len(values)
    if count < 2:
        if count:
            Note("one-group", "Only one group has a value, so there is no standard error.").warn()
        return SeriesMean(float(values[0]) if count else math.nan, math.nan, 0, count)
    shares = np.full(count, 1 / count) if sizes is None else sizes / sizes.sum()
    mean = float(np.average(values, weights=sizes))
    effects = shares * (values - mean)
    if np.abs(values - mean).max() <= ZERO * max(abs(mean), scale):
        return SeriesMean(mean, 0.0, 0, count)
    warn_if_dominated(shares, "groups")
    if lags == "auto":
        lags = _automatic_lags(effects, are_dates)
    elif lags >= count:
        template = "{given} needs more than {lags} groups, but {count} have a value."
        raise InputError.of(template, given=option("lags", lags), lags=lags, count=count)
    variance = float(effects @ effects)
    for lag in range(1, lags + 1):
        variance += 2 * (1 - lag / (lags + 1)) * float(effects[lag:] @ effects[:-lag])
    return SeriesMean(mean, math.sqrt(max(variance, 0) * count / (count - 1)), int(lags), count)


def _automatic_lags(effects: Floats, are_dates: bool) -> int:
    """Andrews' (1991) choice from an AR(1) fit, for dates. Other ids have no order to rely on."""
    count = len(effects)
    rho = float(effects[1:] @ effects[:-1]) / float(effects @ effects)
    if are_dates:
        bandwidth = 1.1447 * (4 * rho**2 / (1 - rho**2) ** 2 * count) ** (1 / 3)
        # Near T lags the estimate collapses towards zero.
        return min(int(bandwidth), (count - 1) // 2)
    if rho * math.sqrt(count) > 3:
        Note(
            "autocorrelated",
            "The per-group values are autocorrelated in the order of their ids ({rho:.2f} at "
            "lag 1), so the standard error is too small. If the ids stand for time, {give} them "
            "as dates, or set {@lags}.",
            rho=rho,
            give=either("pass", "write"),
        ).warn()
    return 0
