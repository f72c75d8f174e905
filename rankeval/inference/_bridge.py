# type: ignore
"""The calls that `scoring` makes until it uses `leaderboard`."""

import itertools
from types import SimpleNamespace

import numpy as np
import pandas as pd

from rankeval.inference._leaderboard import sampling_of
from rankeval.inference._multiple import pair_table


class PerGroup(SimpleNamespace):
    pass


def noise_of(measured, design):
    sampling = sampling_of({"": measured}, design)
    found = sampling.finding(0)
    [note.warn() for note in sampling.notes() if note.code != "tied-labels"]
    if measured.target.groups is None:
        return SimpleNamespace(measured=measured, found=found)
    parts = {"grouping": sampling.groups, "rows": sampling.rows, **sampling.own[0]._asdict()}
    return PerGroup(measured=measured, found=found, **parts)


def paired(a, b, design):
    return sampling_of({"a": a, "b": b}, design).differences(0, np.array([1]))


def all_pairs(names, paired):
    return pair_table(names, [paired(*pair) for pair in itertools.combinations(names, 2)])


def estimate_from(own, confidence):
    return own.found


def summarise(own, lags, confidence):
    left = sorted(own.reasons)
    skipped = pd.DataFrame({"group": own.grouping.ids[left], "reason": map(own.reasons.get, left)})
    parts = {"metric": own.measured.metric.name, "mean": own.found.value, "skipped": skipped}
    return SimpleNamespace(**own.found._asdict(), **parts, table=range(own.found.n_groups))


def warn_of_target(measured):
    measured.warn_of_labels()
