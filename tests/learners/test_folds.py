"""A learner's own held-out folds respect the study's, as a spy inside each learner sees them."""

import numpy as np
import pytest
from sklearn.model_selection import KFold

from learners._folds import inner_folds, row_units
from learners._labels import check_target
from rankeval.exceptions import RankevalWarning

ROWS = np.random.default_rng(0).permutation(240)
DATES, ASSETS = ROWS // 6, ROWS % 6


def target(**roles):
    return check_target(ROWS[:, None], ROWS, **roles)


def are_apart(ids, folds):
    return all(set(ids[seen]).isdisjoint(ids[held]) for seen, held in folds)


def test_free_rows_are_shuffled():
    expected = KFold(5, shuffle=True, random_state=3).split(ROWS)
    np.testing.assert_equal(inner_folds(target(), 5, 3), list(expected))
    assert row_units(target()) is None


def test_entities_and_groups_stay_whole_together():
    entities, groups = ROWS // 4, ROWS // 6
    folds = inner_folds(target(split_by=entities, groups=groups), 5, 0)
    assert are_apart(entities, folds)
    assert are_apart(groups, folds)
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(240))


def test_in_a_panel_the_entities_stay_whole_even_if_they_are_fewer_than_the_folds():
    folds = inner_folds(target(split_by=ASSETS, groups=DATES), 10, 0)
    assert len(folds) == 6
    assert are_apart(ASSETS, folds)


@pytest.mark.parametrize("groups", [None, DATES, ASSETS])
def test_blocks_of_time_leave_exactly_the_gap_in_distinct_dates(groups):
    days = np.datetime64("2024-01-01") + DATES**2
    folds = inner_folds(target(time=days, gap=3, groups=groups), 5, 0)
    assert len(folds) == 5
    for seen, held in folds:
        assert np.ptp(DATES[held]) == 7
        assert np.abs(DATES[seen, None] - DATES[held]).min() == 4
    np.testing.assert_array_equal(row_units(target(time=days, gap=3)), DATES // 4)


@pytest.mark.parametrize("role", ["split_by", "groups"])
def test_what_straddles_the_edge_of_a_block_is_not_trained_on(role):
    assert are_apart(ROWS // 7, inner_folds(target(time=DATES, **{role: ROWS // 7}), 5, 0))


@pytest.mark.parametrize("roles", [{"split_by": ROWS * 0}, {"time": DATES, "gap": 40}])
def test_roles_that_leave_no_fold_are_warned_of(roles):
    with pytest.warns(RankevalWarning, match="held out shuffled rows"):
        assert len(inner_folds(target(**roles), 5, 0)) == 5
