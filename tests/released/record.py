"""Record what a release offers, in a folder named after its commit.

Run it once, with the release's code first on the path, and never change what it wrote:

    PYTHONPATH=path/to/release python tests/released/record.py tests/released/COMMIT
"""

import csv
import inspect
import io
import json
import pickle
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import typer
from sklearn.linear_model import LogisticRegression, Ridge

import learners
import rankeval as rk
from rankeval.cli._app import app

LIBRARIES = ("numpy", "pandas", "scikit-learn", "scipy", "lightgbm", "catboost")


def rows():
    """A table with numbers, gaps, text and dates, and its label."""
    step = np.arange(120)
    X = pd.DataFrame(
        {
            "dose": np.where(step % 17 == 0, np.nan, step * 37 % 101 / 10),
            "age": step * 53 % 61 + 20.0,
            "site": np.array(["north", "south", "east"], dtype=object)[step * 7 % 3],
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(step // 10, "D"),
        }
    )
    return X, X["dose"].fillna(5) + X["age"] / 20 + (X["site"] == "east") + step * 29 % 13 / 5


def _parameters(function):
    return [
        [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)]
        for p in inspect.signature(function).parameters.values()
        if not p.name.startswith("_") and p.name != "self"
    ]


def signatures():
    """The parameters of every public function, class and method, and None for each property."""
    homes = {"rankeval": rk, "learners": learners, "plots": rk.plots, "datasets": rk.datasets}
    found = {}
    for home, module in homes.items():
        for name in module.__all__:
            value = getattr(module, name)
            is_error = isinstance(value, type) and issubclass(value, Exception)
            found[f"{home}.{name}"] = (
                _parameters(value) if callable(value) and not is_error else None
            )
            for base in value.__mro__[::-1] if isinstance(value, type) else ():
                for key, member in vars(base).items():
                    ours = base.__module__.startswith(("rankeval", "learners"))
                    if ours and not key.startswith(("_", "set_")):
                        is_method = inspect.isfunction(member)
                        found[f"{home}.{name}.{key}"] = _parameters(member) if is_method else None
    return found


def flags():
    """Each command's flags and arguments, with whether they are required and their defaults."""
    return {
        name: {p.opts[0]: [p.required, str(p.default)] for p in command.params}
        for name, command in typer.main.get_command(app).commands.items()
    }


def columns():
    """The columns of every table that a result gives or exports."""
    X, y = rows()
    table, numbers = X.assign(y=y), X[["age"]]
    quiet = {"n_jobs": 1, "progress": False}
    data = {"up": (numbers, y), "down": (numbers, -y)}
    study = rk.benchmark(["constant", "column:age"], data, cv=2, **quiet)
    results = {
        "pooled": (rk.score_table(table, "y", ["age", "day"]), "estimates differences"),
        "clusters": (rk.score_table(table, "y", "age", cluster="day"), "estimates"),
        "within": (rk.score_table(table, "y", "age", within="day"), "estimates groups"),
        "study": (study, "estimates folds predictions ranks pairs"),
        "paper": (rk.paper_experiment(seeds=2, **quiet), "estimates folds"),
    }
    found = {
        f"{kind} {name}": next(csv.reader(io.StringIO(rk.export(result, "csv", table=name))))
        for kind, (result, names) in results.items()
        for name in names.split()
    }
    groups = rk.by_group(y, X["age"], X["day"])
    frames = {
        "summary": study.summary(),
        "folds": study.folds,
        "compare_all": rk.compare_all(y, X[["age", "day"]]),
        "by_group": groups.table,
        "by_group skipped": groups.skipped,
        "rules": learners.CRank(max_depth=1).fit(X, y).rules(),
    }
    return found | {name: list(frame.columns) for name, frame in frames.items()}


def _pickles():
    X, y = rows()
    models = {
        "crank": learners.CRank(),
        "crank-classifier": learners.CRank(max_depth=2, splitter=LogisticRegression()),
        "treerank": learners.TreeRank(splitter="leafrank", max_depth=2),
        "forest": learners.RankingForest(3, random_state=0),
        "booster": learners.RankBooster(max_iter=8, n_folds=2, random_state=0),
        "rank-target": learners.RankTarget(learners.Encoded(Ridge())),
        "calibrated": learners.Calibrated(learners.CRank(max_depth=3)),
        "column": rk.Column("age", lower_is_better=True),
        "cart": learners.create("cart"),
        "knn": learners.create("knn"),
        "gradient-boosting": learners.create("gradient-boosting", max_iter=5),
        "lightgbm": learners.create("lightgbm", n_estimators=5),
        "catboost": learners.create("catboost", iterations=5),
    }
    for name, model in models.items():
        yield name, model, model.fit(X, y).predict(X).tolist()
    rk.register_metric("dot", np.dot, higher_is_better=False)
    scorers = [rk.scorer(name) for name in rk.available_metrics() if name != "auc"]
    scorers += [rk.scorer("auc", level=9, max_fpr=0.5), rk.scorer("iauc", weighting="uniform")]
    yield "scorers", scorers, [scorer(rk.Column("age"), X, y) for scorer in scorers]


def record(folder):
    expected = {}
    for name, value, numbers in _pickles():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(value))
        expected[name] = numbers
    parts = {
        "signatures": signatures(),
        "flags": flags(),
        "columns": columns(),
        "pickles": expected,
        "libraries": {name: version(name) for name in LIBRARIES},
    }
    for name, part in parts.items():
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in part.items())
        (folder / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
