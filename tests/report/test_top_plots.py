"""The lift chart and the Lorenz curve draw the numbers that the metrics give."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import rankeval as rk

RANDOM = np.random.default_rng(0)
Y, W = RANDOM.uniform(size=(2, 400))
SCORES = {"fine": Y + RANDOM.normal(size=400), "_coarse": (Y + RANDOM.normal(size=400)).round()}


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize("within", [None, np.arange(400) % 20])
def test_lift_draws_the_quantile_table(within):
    ax = rk.plots.lift(Y, SCORES, 4, ax=Figure().add_subplot(), within=within)
    for line, bars, score in zip(ax.lines, ax.collections, SCORES.values(), strict=False):
        table = rk.quantile_table(Y, score, 4, within)
        np.testing.assert_allclose(line.get_ydata(), table["mean"])
        np.testing.assert_allclose(np.array(bars.get_segments())[:, :, 1], table[["low", "high"]])
    assert [text.split()[0] for text in legend(ax)] == ["fine", "_coarse", "whole"]


@pytest.mark.parametrize("w", [None, W])
def test_the_areas_of_the_lorenz_curves_give_the_gini(w):
    ax = rk.plots.lorenz(Y, SCORES, ax=Figure().add_subplot(), sample_weight=w)
    *areas, best = (0.5 - np.trapezoid(line.get_ydata(), line.get_xdata()) for line in ax.lines[1:])
    ginis = [rk.gini(Y, score, sample_weight=w) for score in SCORES.values()]
    np.testing.assert_allclose(np.divide(areas, best), ginis, atol=1e-4)
    assert legend(ax)[0] == f"fine (Gini {ginis[0]:.3f})"


@pytest.mark.parametrize("y", [Y - 0.5, Y * 0])
def test_a_lorenz_curve_needs_a_total_to_share_out(y):
    with pytest.raises(rk.InputError, match="Use the lift plot"):
        rk.plots.lorenz(y, SCORES)


@pytest.mark.parametrize("plot", ["lift", "lorenz"])
def test_only_the_best_of_many_scores_are_named(plot):
    scores = {f"s{k}": Y + (40 - k) / 30 * np.sin(np.arange(400)) for k in range(40)}
    entries = legend(getattr(rk.plots, plot)(Y, scores, ax=Figure().add_subplot()))
    assert len(entries) < 12
    assert [entries[-3].split()[0], entries[-1].split()[-1]] == ["s39", "others"]
