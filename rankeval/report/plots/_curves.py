"""ROC and IROC curves, and the AUC along the label."""

import warnings
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from rankeval import inference, metrics
from rankeval._utils import Array, check_count
from rankeval.exceptions import InputError, RankevalWarning
from rankeval.metrics import NanPolicy, check_pair
from rankeval.report import _cells as cells
from rankeval.report.plots._style import GREY, axes, legend_below, line_style, plain

# More points than this change no pixel, and only swell a saved picture.
_POINTS = 1000


def roc(
    y_true: Any,
    scores: Any,
    *,
    ax: Axes | None = None,
    bands: bool = True,
    confidence: float = 0.95,
    cluster: Any = None,
    n_resamples: int = 500,
    seed: int = 0,
    **options: Any,
) -> Axes:
    """ROC curves with pointwise bootstrap bands.

    `scores` is one score, a dict of name → score, or a data frame. Other options, such as
    `pos_label`, `level` and `sample_weight`, go to `roc_curve`.
    """
    band = partial(
        inference.roc_band,
        confidence=confidence,
        cluster=cluster,
        n_resamples=n_resamples,
        seed=seed,
    )
    return _curves(ax, "AUC", y_true, scores, metrics.roc_curve, band if bands else None, options)


def iroc(
    y_true: Any,
    scores: Any,
    *,
    ax: Axes | None = None,
    bands: bool = True,
    confidence: float = 0.95,
    cluster: Any = None,
    n_resamples: int = 500,
    seed: int = 0,
    **options: Any,
) -> Axes:
    """IROC curves with pointwise bootstrap bands.

    `scores` is as for `roc`. Other options, such as `weighting`, go to `iroc_curve`.
    """
    band = partial(
        inference.iroc_band,
        confidence=confidence,
        cluster=cluster,
        n_resamples=n_resamples,
        seed=seed,
    )
    return _curves(ax, "IAUC", y_true, scores, metrics.iroc_curve, band if bands else None, options)


def level_rocs(
    y_true: Any,
    y_score: Any,
    levels: int = 5,
    *,
    ax: Axes | None = None,
    sample_weight: Any = None,
    nan_policy: NanPolicy = "raise",
) -> Axes:
    """One score's IROC curve, in front of its ROC curves at `levels` quantiles of the label."""
    check_count("levels", levels, 1)
    target, score = check_pair(y_true, y_score, sample_weight, nan_policy)
    labels, weights = target.labels, target.weights
    whole = metrics.iroc_curve(labels, score, sample_weight=weights)
    shares = (np.arange(levels) + 0.5) / levels
    cuts = np.quantile(labels, shares, method="inverted_cdf", weights=weights)
    lower = labels[labels < labels.max()]
    cuts = np.unique(np.minimum(cuts, lower.max())) if len(lower) else lower
    ax = _rates(axes(ax, 5, 5, range(len(cuts) + 1)))
    lines = ax.plot(*_thinned(whole), color="black", linewidth=2.2, zorder=3)
    names = [f"IROC (IAUC {whole.area:.3f})"]
    for cut, shade in zip(cuts, np.linspace(0.1, 0.85, len(cuts)), strict=True):
        curve = metrics.roc_curve(labels > cut, score, sample_weight=weights)
        lines += ax.plot(*_thinned(curve), color=colormaps["viridis"](shade), linewidth=1.1)
        top = 100 * np.average(labels > cut, weights=weights)
        names.append(f"top {top:.3g}% of labels against the rest (AUC {curve.area:.3f})")
    legend_below(ax, lines, names)
    return ax


def auc_profile(
    y_true: Any,
    scores: Any,
    *,
    ax: Axes | None = None,
    sample_weight: Any = None,
    nan_policy: NanPolicy = "raise",
) -> Axes:
    """The AUC at each level of the label: where along it each score is weak.

    The levels are evenly spaced, so that a skewed label stays legible.
    """
    profiles = {
        name: metrics.auc_profile(y_true, score, sample_weight=sample_weight, nan_policy=nan_policy)
        for name, score in _named(scores).items()
    }
    levels = np.unique(np.concatenate([profile.levels for profile in profiles.values()]))
    ax = axes(ax, 6, 3.6, list(profiles))
    lines = []
    for index, profile in enumerate(profiles.values()):
        kept = _some(len(profile.auc))
        places = np.searchsorted(levels, profile.levels[kept])
        marker = "o" if len(kept) <= 30 else ""
        lines += ax.plot(places, profile.auc[kept], marker=marker, ms=4, **line_style(index))

    def level_at(place: float, _: object) -> str:
        if place % 1 or not 0 <= place < len(levels):
            return ""
        level = levels[int(place)]
        if isinstance(level, np.datetime64):
            return str(np.datetime_as_string(level, unit="auto"))
        return f"{level:.4g}" if isinstance(level, float) else plain(level, 12)

    ax.axhline(0.5, color=GREY, linewidth=0.8, linestyle=":")
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    ax.xaxis.set_major_formatter(FuncFormatter(level_at))
    ax.set(xlabel="Level of the label (evenly spaced)", ylabel="AUC at that level")
    legend_below(ax, lines, list(profiles))
    return ax


def _named(scores: Any) -> dict[str, Any]:
    if not isinstance(scores, Mapping) and not hasattr(scores, "columns"):
        name = getattr(scores, "name", None)
        return {"score" if name in (None, "") else str(name): scores}
    keys = list(getattr(scores, "column_names", None) or getattr(scores, "columns", scores))
    if not keys:
        raise InputError("scores is empty. Give one score, or a dict of name → score.")
    return {str(key): scores[key] for key in keys}


def _curves(
    ax: Axes | None,
    area: str,
    y_true: Any,
    scores: Any,
    curve_of: Callable[..., Any],
    band_of: Callable[..., inference.Band] | None,
    options: Mapping[str, Any],
) -> Axes:
    named = _named(scores)
    curves = {name: curve_of(y_true, score, **options) for name, score in named.items()}
    ax = _rates(axes(ax, 5, 5, list(named)))
    lines, names = [], []
    for index, (name, curve) in enumerate(curves.items()):
        style = line_style(index)
        lines += ax.plot(*_thinned(curve), linewidth=1.6, **style)
        names.append(f"{name} ({area} {cells.fixed(curve.area, '.3f')})")
        if band_of is not None and curve.area == curve.area:
            with warnings.catch_warnings():
                # The curve has just given this warning.
                warnings.filterwarnings("ignore", "The labels are heavily", RankevalWarning)
                band = band_of(y_true, named[name], **options)
            ax.fill_between(band.fpr, band.low, band.high, color=style["color"], alpha=0.18, lw=0)
    legend_below(ax, lines, names)
    return ax


def _rates(ax: Axes) -> Axes:
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle=":")
    # No fixed aspect: with one, constrained layout cuts off the legend.
    ax.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
    ax.set(xlabel="False positive rate", ylabel="True positive rate")
    return ax


def _some(count: int) -> Array:
    return np.linspace(0, count - 1, min(count, _POINTS)).round().astype(np.intp)


def _thinned(curve: Any) -> tuple[Array, Array]:
    """The corners on either side of evenly spaced distances, so that long segments stay whole."""
    if len(curve.fpr) <= _POINTS:
        return curve.fpr, curve.tpr
    after = np.searchsorted(curve.fpr + curve.tpr, np.linspace(0, 2, _POINTS // 2))
    kept = np.unique(np.clip([after - 1, after], 0, len(curve.fpr) - 1))
    return curve.fpr[kept], curve.tpr[kept]
