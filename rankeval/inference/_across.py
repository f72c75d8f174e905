"""Learners compared over several data sets: mean ranks, Friedman, and Wilcoxon–Holm."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from rankeval._utils import Floats
from rankeval.exceptions import InputError, either
from rankeval.inference._multiple import holm


@dataclass(frozen=True, eq=False, repr=False)
class AcrossDatasets:
    """Learners ranked on each data set by their mean of one metric; rank 1 is the best.

    A learner with missing folds ranks last on that data set.

    Attributes
    ----------
    metric
        The metric's name or spec.
    alpha
        The level of the tests.
    table
        A row per learner, best first: ``learner``, ``mean_rank``, its ``wins``, ``ties`` and
        ``losses`` against every other learner on every data set, and on how many data sets it
        was ``incomplete``.
    pairs
        A row per pair: ``learner``, ``other``, the first's ``wins``, ``ties`` and ``losses``, and
        the ``p_value`` of Wilcoxon's signed-rank test, with Holm's correction over all pairs. The
        test is exact: data sets on which the two tie are dropped, and equal gaps share a rank.
    ranks
        The ranks, with a row per data set and a column per learner.
    friedman_statistic, friedman_p_value
        Friedman's test that all learners are alike; NaN with fewer than three learners.
    cliques
        The longest runs of ``table`` in which no pair differs at level ``alpha``: the bars of a
        critical-difference diagram.
    left_out
        Data sets on which no learner has every fold.
    """

    metric: str
    table: pd.DataFrame
    pairs: pd.DataFrame
    ranks: pd.DataFrame
    friedman_statistic: float
    friedman_p_value: float
    alpha: float
    cliques: tuple[tuple[str, ...], ...]
    left_out: tuple[str, ...]

    def __repr__(self) -> str:
        lines = [f"Ranks by {self.metric} over {len(self.ranks)} data sets"]
        lines.append(self.table.to_string(index=False, float_format="{:.2f}".format))
        if not math.isnan(self.friedman_p_value):
            lines.append(f"Friedman's test: p = {self.friedman_p_value:.3g}")
        lines += [f"Not told apart at {self.alpha:g}: {', '.join(run)}" for run in self.cliques]
        if self.left_out:
            lines.append(f"Left out, as no learner has every fold: {', '.join(self.left_out)}")
        return "\n".join(lines)


def compare_across(summary: pd.DataFrame, higher_is_better: bool, alpha: float) -> AcrossDatasets:
    """Compare the learners of a summary, which lists every learner under every data set."""
    names = list(dict.fromkeys(summary["learner"]))
    datasets = np.array(list(dict.fromkeys(summary["dataset"])), dtype=object)
    complete = (summary["folds_ok"] == summary["folds"]) & summary["mean"].notna()
    signed = summary["mean"] * (1 if higher_is_better else -1)
    # Twelve digits, so that the order of a sum cannot turn a tie into a win.
    merit = np.array([float(f"{value:.12g}") for value in signed.where(complete, -np.inf)])
    usable = complete.to_numpy().reshape(-1, len(names))
    kept = usable.any(axis=1)
    if len(names) < 2 or kept.sum() < 2:
        raise InputError.of(
            "A comparison across data sets needs two learners, and two data sets on which some "
            "learner has every fold; there are {learners} and {datasets}.{advice}",
            learners=len(names),
            datasets=kept.sum(),
            advice=either(" Use summary().", ""),
        )
    merit = merit.reshape(-1, len(names))[kept]
    ranks = stats.rankdata(-merit, axis=1)
    order = np.argsort(ranks.mean(axis=0), kind="stable")
    wins = (merit[:, :, None] > merit[:, None, :]).sum(axis=0)
    ties = len(merit) - wins - wins.T
    np.fill_diagonal(ties, 0)

    table = pd.DataFrame(
        {
            "learner": names,
            "mean_rank": ranks.mean(axis=0),
            "wins": wins.sum(axis=1),
            "ties": ties.sum(axis=1),
            "losses": wins.sum(axis=0),
            "incomplete": (~usable[kept]).sum(axis=0),
        }
    ).take(order)
    pairs = pd.DataFrame(
        [
            (names[i], names[j], wins[i, j], ties[i, j], wins[j, i], _wilcoxon(*merit.T[[i, j]]))
            for i, j in itertools.combinations(order, 2)
        ],
        columns=["learner", "other", "wins", "ties", "losses", "p_value"],
    )
    pairs["p_value"] = holm(pairs["p_value"].to_numpy())
    statistic, p_value = _friedman(ranks)
    return AcrossDatasets(
        metric=summary["metric"].iloc[0],
        table=table.reset_index(drop=True),
        pairs=pairs,
        ranks=pd.DataFrame(ranks, index=datasets[kept].tolist(), columns=names),
        friedman_statistic=statistic,
        friedman_p_value=p_value,
        alpha=alpha,
        cliques=_cliques(list(table["learner"]), pairs[pairs["p_value"] < alpha]),
        left_out=tuple(datasets[~kept]),
    )


def _friedman(ranks: Floats) -> tuple[float, float]:
    if ranks.shape[1] < 3:
        return math.nan, math.nan
    if (ranks == ranks[:, :1]).all():
        return 0.0, 1.0
    result = stats.friedmanchisquare(*ranks.T)
    return float(result.statistic), float(result.pvalue)


def _wilcoxon(first: Floats, second: Floats) -> float:
    """The exact signed-rank test. Equal values are dropped, and equal gaps share a rank."""
    differ = first != second
    differences = first[differ] - second[differ]
    # Twice a mid-rank is a whole number. Ranks are finite even where a learner was incomplete.
    sizes = [float(f"{size:.10g}") for size in np.abs(differences)]
    ranks = (2 * stats.rankdata(sizes)).astype(int)
    smaller = min(ranks[differences > 0].sum(), ranks[differences < 0].sum())
    # The chance of each sum of ranks up to that one, if each sign is the toss of a coin.
    chances = np.zeros(smaller + 1)
    chances[0] = 1
    for rank in ranks:
        chances[rank:] += chances[:-rank]
        chances /= 2
    return min(1.0, 2 * float(chances.sum()))


def _cliques(names: list[str], different: pd.DataFrame) -> tuple[tuple[str, ...], ...]:
    apart = set(zip(different["learner"], different["other"], strict=True))
    cliques, reached = [], 0
    for start in range(len(names)):
        stop = start + 1
        while stop < len(names) and not any((a, names[stop]) in apart for a in names[start:stop]):
            stop += 1
        if stop > reached and stop - start > 1:
            cliques.append(tuple(names[start:stop]))
        reached = max(reached, stop)
    return tuple(cliques)
