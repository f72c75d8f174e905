"""`rankeval list`."""

from rankeval.cli._terminal import show
from rankeval.exceptions import InputError


def list_names() -> None:
    """List the learners, metrics and built-in data sets."""
    import learners
    from rankeval import datasets
    from rankeval.metrics import available_metrics, get_metric
    from rankeval.report import Table, text

    metrics = [
        [metric.name, "higher" if metric.higher_is_better else "lower", metric.summary]
        for metric in map(get_metric, available_metrics())
    ]
    data = [
        [name, (getattr(datasets, name).__doc__ or "").partition("\n")[0].replace("``", "")]
        for name in datasets.available()
    ]
    data.append(["openml:ID", "A data set of openml.org, by its number. It is downloaded once."])
    rows = [_learner(name) for name in learners.available()]
    tables = [
        Table("Learners (--learner)", ["name", "--tune", "summary"], rows, names=3),
        Table("Metrics (--metric)", ["name", "better", "summary"], metrics, names=3),
        Table("Data sets (--dataset)", ["name", "summary"], data, names=2),
    ]
    show("\n\n".join(map(text, tables)) + "\n")


def _learner(name: str) -> list[str]:
    from learners import describe

    try:
        entry = describe(name)
    except InputError as error:  # A broken plug-in should not hide the rest.
        return [name, "no", str(error)]
    hint = "" if entry.installed else f' (needs {entry.needs}: pip install ".[boost]")'
    return [name, "yes" if entry.search_space else "no", entry.summary + hint]
