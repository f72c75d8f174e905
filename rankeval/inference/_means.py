"""Means of per-group values, with standard errors that allow for clusters, folds and overlap."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rankeval._utils import Array, Floats
from rankeval.exceptions import InputError, Note, either, option
from rankeval.inference._design import Lags
from rankeval.inference._intervals import ZERO, effective_count
from rankeval.inference._sampling import warn_if_dominated

# Up to this many units, values that take few distinct sizes are tested by flipping their signs.
_MOST_FLIPPED = 100


class Means(NamedTuple):
    """One entry for each series of values."""

    mean: Floats
    se: Floats
    df: Floats
    lags: Array


@dataclass(frozen=True)
class Layout:
    """How the groups that have a value are averaged, and which of them depend on each other."""

    shares: Floats  # each group's weight in the mean
    clusters: Array | None = None  # each group's cluster, numbered from 0 with no gaps
    lags: Lags = 0
    are_dates: bool = False
    test_share: float = 0.0  # n_test / n_train, where the units are a cross-validation's folds

    @property
    def method(self) -> str:
        if self.test_share:
            return "corrected-t"
        if self.clusters is not None:
            return "clustered"
        return "cosine" if self.lags == "auto" and self.are_dates else "newey-west"

    def mean(self, values: Floats) -> Floats:
        """The mean of each row, to the same last digit however many rows there are."""
        if not len(self.shares):
            return np.full(len(values), np.nan)
        rows = np.ascontiguousarray(values)
        return np.asarray(
            (rows * self.shares).sum(axis=1) if np.ptp(self.shares) else rows.mean(axis=1)
        )

    def means(self, values: Floats, scale: Floats | float = 0.0) -> Means:
        """Each row's mean and its noise. For differences, `scale` is what was subtracted."""
        shares, none = self._by_unit(self.shares), np.zeros(len(values), int)
        count, mean = len(shares), self.mean(values)
        if count < 2:
            if count:
                template = "Only one {unit} has a value, so there is no standard error."
                Note("one-group", template, unit=self._unit).warn()
            return Means(mean, none * np.nan, none * np.nan, none)
        effects = self._by_unit(self.shares * (values - mean[:, None]))
        is_flat = np.abs(effects / shares).max(axis=1) <= ZERO * np.maximum(np.abs(mean), scale)
        effects[is_flat] = 0
        # The delete-one jackknife: how far the mean moves without each unit.
        effects *= math.sqrt(1 - 1 / count) / np.maximum(1 - shares, ZERO)
        warn_if_dominated(shares, self._unit + "s")
        df = max(effective_count(shares) - 1, 1)
        if self.method == "cosine":
            return Means(mean, *_cosine(effects, df))
        lags = 0 if self.lags == "auto" else self.lags
        variance = _newey_west(effects, lags) * (1 + count * self.test_share)
        if self.method == "newey-west":
            _warn_if_autocorrelated(effects, lags, self.are_dates)
        # Each lag makes the standard error itself less certain.
        return Means(mean, np.sqrt(variance), none + max(df / (lags + 1), min(df, 2)), none + lags)

    def skew(self, values: Floats, sigmas: float = 1.5) -> float:
        """The skewness of one series' mean, or 0 if that is within `sigmas` standard errors."""
        effects = self._by_unit(self.shares * (values - self.shares @ values))
        if not (size := np.linalg.norm(effects)) > ZERO * np.abs(values).max(initial=0):
            return 0.0
        skew, count = ((effects / size) ** 3).sum(), effective_count(self._by_unit(self.shares))
        return float(skew) if abs(skew) > sigmas * math.sqrt(6) / count else 0.0

    def flipped_p(self, values: Floats, seed: int) -> Floats:
        """The sign-flip test that each row's mean is 0, where t is unfit for it; elsewhere NaN.

        Groups of two or three rows have only a few possible values, and then t is too sure.
        """
        p_values, is_plain = np.full(len(values), np.nan), self.lags in (0, "auto")
        if not is_plain or self.method in ("cosine", "corrected-t"):
            return p_values
        if not 2 <= (count := len(self._by_unit(self.shares))) <= _MOST_FLIPPED:
            return p_values
        sizes = np.sort(np.abs(self._by_unit(self.shares * values) / self._by_unit(self.shares)))
        repeats = (np.diff(sizes) <= 1e-9 * sizes[:, -1:]).sum(axis=1)
        if (is_coarse := repeats >= count / 2).any():
            terms = self._by_unit(self.shares * values[is_coarse])
            sums = np.abs(terms @ _signs(count, seed))
            slack = 1e-9 * np.abs(terms).sum(axis=1, keepdims=True)
            # Hoeffding's bound holds too, and goes lower than a sample of patterns can count.
            bound = 2 * np.exp(-(sums[:, 0] ** 2) / np.maximum(2 * np.vecdot(terms, terms), 1e-300))
            p_values[is_coarse] = np.minimum((sums >= sums[:, :1] - slack).mean(axis=1), bound)
        return p_values

    @property
    def _unit(self) -> str:
        return "fold" if self.test_share else "group" if self.clusters is None else "cluster"

    def _by_unit(self, values: Floats) -> Floats:
        if self.clusters is None or not len(self.clusters):
            return values
        order = np.argsort(self.clusters, kind="stable")
        starts = np.flatnonzero(np.diff(self.clusters[order], prepend=-1))
        return np.add.reduceat(values[..., order], starts, axis=-1)


@lru_cache(1)
def _signs(count: int, seed: int) -> Floats:
    """Columns of ±1, of which the first is all +1: every pattern, or else a sample of them."""
    if count <= 14:
        flips = np.arange(2**count) >> np.arange(count)[:, None] & 1
    else:
        flips = np.random.default_rng(seed).integers(2, size=(count, 2**14), dtype=np.int8)
        flips[:, 0] = 0
    return np.asarray(1.0 - 2 * flips)


def _products(effects: Floats, lag: int) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", effects[:, lag:], effects[:, : -lag or None]))


def _newey_west(effects: Floats, lags: int) -> Floats:
    if lags >= (count := effects.shape[1]):
        template = "{given} needs more than {lags} groups, but {count} have a value."
        raise InputError.of(template, given=option("lags", lags), lags=lags, count=count)
    variance = _products(effects, 0)
    for lag in range(1, lags + 1):
        variance += 2 * (1 - lag / (lags + 1)) * _products(effects, lag)
    return np.maximum(variance, 0)


def _memory(effects: Floats) -> Floats:
    """τ = 1 + 2 Σ ρ, over the autocorrelations up to the first that is not positive."""
    squares = _products(effects, 0)
    memory, is_open = np.ones(len(effects)), squares > 0
    for lag in range(1, effects.shape[1]):
        if not is_open.any():
            break
        rho = _products(effects[is_open], lag) / squares[is_open]
        memory[is_open] += 2 * np.maximum(rho, 0)
        is_open[is_open] = rho > 0
    return memory


def _cosine(effects: Floats, most_df: float) -> tuple[Floats, Floats, Array]:
    """The equal-weighted cosine estimator (Lazarus, Lewis, Stock and Watson, 2018)."""
    from scipy.fft import dct

    count, memory = effects.shape[1], _memory(effects)
    terms = np.minimum(np.maximum(count / (4 * memory), 2), count - 1).astype(int)
    sums = np.cumsum(dct(effects, norm="ortho")[:, 1 : terms.max() + 1] ** 2, axis=1)
    variance = (count - 1) * sums[np.arange(len(terms)), terms - 1] / terms
    if np.median(memory) > max(count / 10, 3):
        Note(
            "few-independent-dates",
            "Neighbouring dates are so alike that the {count:,} count as fewer than 10. That is "
            "too few for any test: intervals can be too narrow, and p-values too low.",
            count=count,
        ).warn()
    return np.sqrt(variance), np.minimum(terms, most_df), np.round(memory - 1).astype(int)


def _warn_if_autocorrelated(effects: Floats, lags: int, are_dates: bool) -> None:
    squares, count = _products(effects, 0), effects.shape[1]
    rho = _products(effects, 1) / np.where(squares > 0, squares, np.inf)
    # Of many series one is bound to look autocorrelated, so the typical one decides.
    typical = np.argsort(rho)[len(rho) // 2]
    if rho[typical] * math.sqrt(count) > 3 and lags < 2 * _memory(effects[[typical]])[0]:
        advice = "If the ids stand for time, {give} them as dates and leave {@lags} at 'auto'."
        Note(
            "autocorrelated",
            "The per-group values are autocorrelated in the order of their ids, and with {lags} "
            "lags the standard error is too small. "
            + ("Leave {@lags} at 'auto'." if are_dates else advice),
            lags=lags,
            give=either("pass", "write"),
        ).warn()
