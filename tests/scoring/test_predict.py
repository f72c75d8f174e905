import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import BaseEstimator
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge

import learners
import rankeval as rk
from rankeval.scoring import _predict
from tests.learners.tables import houses

X, y = houses(400)
NEW = houses(60, seed=1)[0]


@pytest.fixture(scope="module")
def tree():
    return learners.CRank(5).fit(X, y)


def csv(frame):
    return io.StringIO(frame.to_csv(index=False))


def test_columns_are_found_by_name_in_any_order_and_among_others(tree, tmp_path, monkeypatch):
    monkeypatch.setattr(_predict, "_CELLS", 100)
    shuffled = NEW[NEW.columns[::-1]].assign(other="x").rename(columns={"area": " Area"})
    learners.save(tree, tmp_path / "model.json")
    shuffled.to_parquet(tmp_path / "new.parquet")
    for data in (shuffled, csv(shuffled), pl.from_pandas(shuffled), tmp_path / "new.parquet"):
        found = rk.predict_table(tmp_path / "model.json", data)
        np.testing.assert_array_equal(found["score"], tree.predict(NEW))


def test_a_missing_column_is_an_error_with_near_matches(tree):
    with pytest.raises(rk.InputError, match=r"'noise'.*'noize'"):
        rk.predict_table(tree, csv(NEW.rename(columns={"noise": "noize"})))


def test_a_code_stays_a_category_although_the_new_ones_look_like_numbers():
    codes = pd.DataFrame({"zip": ["02134", "10001", "N1 9GU", "NA"] * 10})
    model = learners.CRank(criterion="cma").fit(codes, [3, 1, 2, 4] * 10)
    found = rk.predict_table(model, io.StringIO("zip\n10001\n02134\n"))
    assert found["rank"].tolist() == [2, 1]
    assert rk.predict_table(model, io.StringIO("zip\nNA\n02134\n"))["rank"].tolist() == [1, 2]


def test_unseen_categories_are_counted(tree):
    new = NEW.assign(town=["Bay", "Bay", "Box", *NEW.town[3:]])
    with pytest.warns(rk.RankevalWarning, match="2 categories .* in 3 rows: 'Bay', 'Box'"):
        assert len(rk.predict_table(tree, csv(new))) == 60


class ByCode(BaseEstimator):
    def fit(self, X, y):
        self.fitted_ = True
        return self

    def predict(self, X):
        return X["state"].cat.codes.to_numpy()


def test_another_learners_categoricals_keep_their_codes(tmp_path):
    train = X[["state", "town"]].astype("category")
    for model in (ByCode(), HistGradientBoostingRegressor(max_iter=5)):
        learners.save(model.fit(train, y), tmp_path / "model.json", train)
        rows = train[train.state != "poor"]
        found = rk.predict_table(tmp_path / "model.json", csv(rows), trusted=True)
        np.testing.assert_array_equal(found["score"], model.predict(rows))


def test_a_column_that_was_empty_need_not_be_there():
    model = learners.CRank(2).fit(X.assign(blank=np.nan), y)
    assert len(rk.predict_table(model, csv(NEW))) == 60


def test_the_top_is_best_first_and_says_where_it_cuts_a_tie():
    model = Ridge().fit(pd.DataFrame({"x": [0.0, 1]}), [0, 1])
    rows = pd.DataFrame({"x": [1, 5, 3, 3, 2, 9], "g": ["b", "a", "a", "a", "b", None]})
    assert rk.predict_table(model, rows)["rank"].tolist() == [6, 2, 3, 3, 5, 1]
    assert rk.predict_table(model, rows, top=4).index.tolist() == [5, 1, 2, 3]
    with pytest.warns(rk.RankevalWarning) as caught:
        found = rk.predict_table(model, rows, top=2, within="g")
    assert (found.index.tolist(), found["rank"].tolist()) == ([1, 2, 4, 0, 5], [1, 2, 1, 2, 1])
    assert [note.message.args[0].code for note in caught] == ["no-group", "tie-at-the-cut"]


def test_what_cannot_be_scored_is_refused():
    with pytest.raises(rk.InputError, match="names of its columns"):
        rk.predict_table(learners.CRank(1).fit(X[["noise"]].to_numpy(), y), NEW)
    with pytest.raises(rk.InputError, match=r"(?s)Ridge cannot score these rows.*NaN"):
        rk.predict_table(Ridge().fit(X[["area"]].fillna(0), y), X)
