"""From folds to a mean, an interval and a test against the best, within each data set."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rankeval._utils import Floats
from rankeval.harness._records import MetricInfo
from rankeval.inference import corrected_interval, corrected_p_value, holm


def summarise(
    folds: pd.DataFrame, metric: MetricInfo, tuned: dict[str, bool], confidence: float
) -> pd.DataFrame:
    """A row per data set and learner, in the order of ``folds``."""
    return pd.DataFrame(
        {"dataset": dataset, **row, "tuned": tuned[row["learner"]], "scheme": scheme}
        for (dataset, scheme), block in folds.groupby(["dataset", "scheme"], sort=False)
        for row in _one_dataset(block, metric, confidence)
    )


def _one_dataset(
    block: pd.DataFrame, metric: MetricInfo, confidence: float
) -> Iterator[dict[str, Any]]:
    names = list(dict.fromkeys(block["learner"]))
    order = np.lexsort((block["split"].to_numpy(), pd.factorize(block["learner"])[0]))
    values, seconds, n_train, n_test = (
        block[column].to_numpy(dtype=np.float64)[order].reshape(len(names), -1)
        for column in (metric.name, "fit_seconds", "n_train", "n_test")
    )
    defined = ~np.isnan(values)
    means = [_mean(row) for row in values]
    complete = [i for i, mean in enumerate(means) if defined[i].all() and not math.isnan(mean)]
    pick = max if metric.higher_is_better else min
    best = pick(complete, key=lambda i: means[i], default=None)

    def test_share(i: int) -> float:
        return float(n_test[i, defined[i]].sum() / max(n_train[i, defined[i]].sum(), 1))

    differences, p_values = np.full((2, len(names)), np.nan)
    if best is not None:
        for i, used in enumerate(defined):
            differences[i] = _mean(values[i, used]) - _mean(values[best, used])
            if i != best:
                p_values[i] = corrected_p_value(values[i, used], values[best, used], test_share(i))
        p_values = holm(p_values)

    for i, name in enumerate(names):
        interval = corrected_interval(values[i, defined[i]], test_share(i), confidence)
        low, high = np.clip(interval, -math.inf if metric.low is None else metric.low, metric.high)
        yield {
            "learner": name,
            "metric": metric.name,
            "mean": means[i],
            "low": low,
            "high": high,
            "folds_ok": int(defined[i].sum()),
            "folds": values.shape[1],
            "difference": differences[i],
            "p_value": p_values[i],
            "best": i == best,
            "fit_seconds": _mean(seconds[i]),
        }


def _mean(values: Floats) -> float:
    kept = values[~np.isnan(values)].tolist()
    return float(sum(kept) / len(kept)) if kept else math.nan
