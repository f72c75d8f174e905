"""Lift charts and Lorenz curves: how much of the label's value a score brings to the top."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from rankeval import inference, metrics
from rankeval._utils import Array, Floats, Ids
from rankeval.exceptions import InputError, collecting
from rankeval.metrics import NanPolicy, Target
from rankeval.report import _formatting as fmt
from rankeval.report._plots import _style as style
from rankeval.report._plots._curves import Scores, _named
from rankeval.report._standing import CROWD

# A curve is drawn through this many evenly spaced shares of the rows.
_SHARES = np.linspace(0, 1, 1001)


def lift(
    y_true: ArrayLike,
    scores: Scores,
    q: int = 10,
    *,
    ax: Axes | None = None,
    within: Ids | None = None,
    cluster: Ids | None = None,
    lags: inference.Lags = "auto",
    confidence: float = 0.95,
    sample_weight: ArrayLike | None = None,
    nan_policy: NanPolicy = "raise",
) -> Axes:
    """The mean label in each quantile of each score, with its interval from `quantile_table`.

    A dotted line marks the whole mean, which a useless score gets in every quantile.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The labels, as numbers.
    scores : array-like, mapping or data frame
        One score, a mapping from name to score, or a frame with a column for each score.
    q : int, default 10
        The number of quantiles.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.
    within, cluster, lags
        As in `quantile_table`.
    confidence : float, default 0.95
        The level of the intervals.
    sample_weight : array-like of shape (n,), optional
        A non-negative weight for each row.
    nan_policy : {"raise", "omit"}, default "raise"
        Whether a missing label or score is an error, or leaves its row out.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import rankeval as rk
    >>> X, y = rk.datasets.friedman(500)
    >>> ax = rk.plots.lift(y, {"first": X[:, 0], "fourth": X[:, 3]}, q=5)
    >>> plt.close(ax.figure)
    """
    with collecting() as notes:
        tables = {
            name: inference.quantile_table(
                y_true,
                score,
                q,
                within,
                confidence=confidence,
                cluster=cluster,
                lags=lags,
                sample_weight=sample_weight,
                nan_policy=nan_policy,
            )
            for name, score in _named(scores).items()
        }
    for note in dict.fromkeys(notes):
        note.warn()
    spreads = [table["mean"].iloc[-1] - table["mean"].iloc[0] for table in tables.values()]
    pens = style.pens_for(scores, spreads)
    ax = style.axes(ax, 6, 3.8, [*style.in_legend(tables, pens), "whole mean"])
    drawn, named = [], [pen for pen in pens if pen != CROWD]
    for (name, table), spread, pen in zip(tables.items(), spreads, pens, strict=True):
        places, look = table["quantile"], style.line_style(pen)
        if pen != CROWD:
            step = min(0.12, 0.6 / len(named))  # Side by side, so that no interval hides another.
            places = places + step * (named.index(pen) - (len(named) - 1) / 2)
            ax.vlines(places, table["low"], table["high"], color=look["color"], lw=1, alpha=0.7)
            look |= {"linewidth": 1.2, "marker": "o", "markersize": 4 if q <= 30 else 2}
        (line,) = ax.plot(places, table["mean"], **look)
        digits = ",.0f" if abs(spread) >= 100 else ".3g"
        drawn.append((line, f"{name} (spread {fmt.fixed(spread, digits)})", pen))
    whole = ax.axhline(table["mean"].mean(), color=style.GREY, linewidth=0.8, linestyle=":")
    ax.xaxis.set_major_locator(MaxNLocator(13, integer=True, steps=[1, 2, 5, 10]))
    ax.set(
        xlim=(0.5, q + 0.5),
        xlabel=f"Quantile of the score{'' if within is None else ' in its group'}, lowest first",
        ylabel=f"Mean label, with {confidence * 100:g}% interval",
    )
    style.legend_of(ax, [*drawn, (whole, "whole mean", 0)])
    return ax


def lorenz(
    y_true: ArrayLike,
    scores: Scores,
    *,
    ax: Axes | None = None,
    sample_weight: ArrayLike | None = None,
    nan_policy: NanPolicy = "raise",
) -> Axes:
    """Lorenz curves: the share of the labels' total in the rows with the lowest scores.

    A better score's curve lies further below the diagonal. Its `gini`, in the legend, is its area
    from the diagonal over that of the labels' own order. Tied scores give a straight line.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The labels, as numbers that are not negative.
    scores : array-like, mapping or data frame
        One score, a mapping from name to score, or a frame with a column for each score.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.
    sample_weight : array-like of shape (n,), optional
        A non-negative weight for each row, such as its exposure.
    nan_policy : {"raise", "omit"}, default "raise"
        Whether a missing label or score is an error, or leaves its row out.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import rankeval as rk
    >>> ax = rk.plots.lorenz([0, 1, 2, 3, 5, 9], {"model": [3, 1, 2, 6, 4, 5]})
    >>> ax.get_legend().get_texts()[0].get_text()
    'model (Gini 0.621)'
    >>> plt.close(ax.figure)
    """
    named = _named(scores)
    columns = {f"scores[{name!r}]": score for name, score in named.items()}
    measured = metrics.measure_each(
        metrics.get_metric("gini"), y_true, columns, sample_weight, nan_policy
    )
    target = measured[0].target
    if target.labels.min() < 0 or not target.labels.any():
        raise InputError(
            "A Lorenz curve shares out the labels' total, so none may be negative, and some must "
            f"be positive; the lowest is {target.labels.min():g}. Use the lift plot."
        )
    ginis = [own.value() for own in measured]
    pens, drawn = style.pens_for(scores, ginis), []
    ax = style.axes(ax, 5, 5, [*style.in_legend(named, pens), "best possible"])
    ax.plot([0, 1], [0, 1], color=style.GREY, linewidth=0.8, linestyle=":")
    for name, own, gini, pen in zip(named, measured, ginis, pens, strict=True):
        (line,) = ax.plot(_SHARES, _held(target, own.scores), **style.line_style(pen))
        drawn.append((line, f"{name} (Gini {fmt.fixed(gini, '.3f')})", pen))
    (best,) = ax.plot(_SHARES, _held(target, target.labels), color=style.GREY, lw=1, zorder=1)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    ax.set(
        xlim=(-0.01, 1.01),
        ylim=(-0.01, 1.01),
        xlabel=f"Share of the {'rows' if sample_weight is None else 'weight'}, lowest scores first",
        ylabel="Share of the labels' total",
    )
    style.legend_of(ax, [*drawn, (best, "best possible", 0)])
    return ax


def _held(target: Target, scores: Array) -> Floats:
    """The share of the labels' total that each share of the rows holds, from the lowest score."""
    levels = metrics.rank(scores).levels()
    weights = np.ones(len(target)) if target.weights is None else metrics.rescaled(target.weights)
    rows, held = (
        np.append(0, metrics.sum_by(levels, own).cumsum())
        for own in (weights, weights * target.labels)
    )
    return np.asarray(np.interp(_SHARES, rows / rows[-1], held / held[-1]))
