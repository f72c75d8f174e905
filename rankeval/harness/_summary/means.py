"""From folds to means, intervals and paired tests, within each data set."""

import math

import numpy as np
import pandas as pd

from rankeval._utils import Floats
from rankeval.harness._records import MetricInfo
from rankeval.inference import corrected_interval, fold_pairs, standings


class Contest:
    """One metric's folds on one data set, with a row for each learner and a column a split."""

    def __init__(self, folds: pd.DataFrame, metric: MetricInfo, confidence: float) -> None:
        self.metric, self.confidence = metric, confidence
        self.dataset = folds["dataset"].iloc[0]
        places, self.learners = pd.factorize(folds["learner"])
        order = np.lexsort((folds["split"].to_numpy(), places))
        self.values, self.seconds = (
            folds[column].to_numpy(dtype=np.float64)[order].reshape(len(self.learners), -1)
            for column in (metric.name, "fit_seconds")
        )
        self.test_share = float(folds["n_test"].sum() / folds["n_train"].sum())

    def pairs(self) -> pd.DataFrame:
        """Each pair of learners, on the folds that both have."""
        table = fold_pairs(list(self.learners), self.values, self.test_share, self.confidence)
        table.insert(0, "dataset", self.dataset)
        table.insert(3, "metric", self.metric.name)
        return table

    def means(self) -> pd.DataFrame:
        """Each learner's mean, and how it stands against the best."""
        metric, defined = self.metric, ~np.isnan(self.values)
        means = np.array([_mean(row) for row in self.values])
        intervals = [
            corrected_interval(row[used], self.test_share, self.confidence)
            for row, used in zip(self.values, defined, strict=True)
        ]
        low, high = np.clip(
            intervals, -math.inf if metric.low is None else metric.low, metric.high
        ).T
        table = pd.DataFrame(
            {
                "dataset": self.dataset,
                "learner": self.learners,
                "metric": metric.name,
                "mean": means,
                "low": low,
                "high": high,
                "folds_ok": defined.sum(axis=1),
                "folds": defined.shape[1],
                "difference": math.nan,
                "p_value": math.nan,
                "best": False,
                "fit_seconds": [_mean(row) for row in self.seconds],
            }
        )
        complete = np.flatnonzero(defined.all(axis=1) & ~np.isnan(means))
        if not len(complete):
            return table
        leader = int(complete[(means[complete] * (1 if metric.higher_is_better else -1)).argmax()])
        found = standings(means, self.pairs(), metric.higher_is_better, self.confidence, leader)
        return table.assign(
            difference=found["difference"], p_value=found["p_leader"], best=found["best"]
        )


def as_matrix(
    summary: pd.DataFrame, values: str, higher_is_better: bool, alpha: float
) -> pd.DataFrame:
    """A summary as data sets by learners. ``values`` is as in `BenchmarkResult.matrix`."""
    complete = (summary["folds_ok"] == summary["folds"]) & summary["mean"].notna()
    # Twelve digits, so that the order of a sum cannot turn a tie into a win.
    means = summary["mean"].where(complete).map(lambda mean: float(f"{mean:.12g}"))
    by_dataset = means.groupby(summary["dataset"], sort=False)
    ranks = by_dataset.rank(ascending=not higher_is_better, na_option="bottom")
    is_first = means == by_dataset.transform("max" if higher_is_better else "min")
    entries = {
        "mean": summary["mean"],
        "rank": ranks.where(by_dataset.transform("count") > 0),
        "leading": is_first | (complete & (summary["p_value"] >= alpha)),
    }[values]
    rows, columns = (pd.Index(summary[key].unique(), name=key) for key in ("dataset", "learner"))
    return pd.DataFrame(entries.to_numpy().reshape(len(rows), -1), rows, columns)


def _mean(values: Floats) -> float:
    kept = values[~np.isnan(values)].tolist()
    return float(sum(kept) / len(kept)) if kept else math.nan
