"""Pictures of scores and learners. Each function takes an optional `ax`, and returns it."""

from collections.abc import Mapping

from matplotlib.axes import Axes

from rankeval.exceptions import InputError
from rankeval.inference import GroupResult
from rankeval.report._plots import _groups, _standings
from rankeval.report._plots._curves import auc_profile, iroc, level_rocs, roc
from rankeval.report._plots._paper import paper_scores
from rankeval.report._plots._standings import critical_difference
from rankeval.report._plots._top import lift, lorenz
from rankeval.report._views import Result, view_of

__all__ = [
    "accuracy_against_time",
    "auc_profile",
    "critical_difference",
    "group_values",
    "intervals",
    "iroc",
    "level_rocs",
    "lift",
    "lorenz",
    "paper_scores",
    "roc",
]


def intervals(
    result: Result,
    dataset: str | None = None,
    metric: str | None = None,
    *,
    ax: Axes | None = None,
    confidence: float | None = None,
) -> Axes:
    """Each score's or learner's value and interval, best first.

    A diamond marks the leader, and the names that cannot be told from it are in bold. A hollow
    dot is a mean that lacks some folds, and a dot with no line has no interval.

    Parameters
    ----------
    result : ScoreResult, BenchmarkResult or PaperResult
        From `score_table`, `benchmark`, `load_results` or `paper_experiment`.
    dataset : str, optional
        The data set or the label to show. It is needed only if the result has several.
    metric : str, optional
        One of the result's metrics, by default the first.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.
    confidence : float, optional
        The level of the learners' intervals, by default 0.95. Scores keep the level that was
        given to `score_table`, and any other is refused.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import rankeval as rk
    >>> X, y = rk.datasets.diabetes()
    >>> ax = rk.plots.intervals(rk.score_table(X.assign(y=y), "y", ["age", "bmi", "bp"]))
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['bmi', 'bp', 'age']
    >>> plt.close(ax.figure)
    """
    return _standings.intervals(view_of(result, confidence).standing(dataset, metric), ax)


def group_values(
    result: "Result | GroupResult | Mapping[str, GroupResult]",
    metric: str | None = None,
    *,
    dataset: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Each group's value: a line over time for dates, and otherwise a dot for each group.

    More than 120 dates get a moving mean, and a few dots their intervals. A dotted line marks
    chance.

    Parameters
    ----------
    result : GroupResult, mapping, ScoreResult or BenchmarkResult
        From `by_group`, a mapping from name to such results, or a table or a study with `within`.
    metric : str, optional
        One of the result's metrics, by default the first.
    dataset : str, optional
        The data set or the label to show. It is needed only if the result has several.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import rankeval as rk
    >>> X, y = rk.datasets.friedman(100)
    >>> by_site = rk.by_group(y, X[:, 3], ["north", "south", "east", "west"] * 25)
    >>> ax = rk.plots.group_values(by_site)
    >>> plt.close(ax.figure)
    """
    if isinstance(result, GroupResult | Mapping):
        named = result if isinstance(result, Mapping) else {"score": result}
        return _groups.results_by_group(named, metric, ax)
    view = view_of(result)
    standing = view.standing(dataset, metric)
    if not len(values := view.group_values(dataset, standing.metric.name)):
        raise InputError(
            "result has no groups. It must come from by_group, or be made with within."
        )
    return _groups.standing_by_group(standing, values, ax)


def accuracy_against_time(
    result: Result, dataset: str | None = None, metric: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """Each learner's mean on one data set, against its median time to fit.

    The line joins the learners that no quicker one beats. Time spent on tuning is not counted.

    Parameters
    ----------
    result : BenchmarkResult or PaperResult
        From `benchmark`, `load_results` or `paper_experiment`.
    dataset : str, optional
        The data set to show. It is needed only if a benchmark has several.
    metric : str, optional
        One of the result's metrics, by default the first.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import rankeval as rk
    >>> result = rk.benchmark(["ridge", "knn"], "diabetes", cv=2, n_jobs=1, progress=False)
    >>> ax = rk.plots.accuracy_against_time(result)
    >>> plt.close(ax.figure)
    """
    standing = view_of(result).standing(dataset, metric)
    if "seconds" not in standing.table:
        raise InputError("result has no fit times. It must come from a benchmark.")
    return _standings.accuracy_against_time(standing, ax)
