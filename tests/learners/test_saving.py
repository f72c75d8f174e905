import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression

import learners
import rankeval as rk
from learners import CRank, RankingForest, TreeRank, _saving
from tests.learners.tables import houses

X, y = houses(300)
NEW_X = houses(300, seed=1)[0].replace({"town": {"Ash": "Never seen"}})
FORMATS = Path(__file__).parent / "formats"


@pytest.fixture
def saved(tmp_path):
    learners.save(CRank(3).fit(X, y), tmp_path / "model.json")
    return tmp_path / "model.json"


@pytest.mark.parametrize(
    "model",
    [CRank(), CRank(np.int64(5), "cma", "cut"), TreeRank(splitter="leafrank"), RankingForest(4)],
    ids=str,
)
def test_a_loaded_model_is_the_saved_one(model, tmp_path):
    for table, new in (
        (X, NEW_X),
        (X[["area", "noise"]].to_numpy(), NEW_X[["area", "noise"]].to_numpy()),
    ):
        learners.save(model.fit(table, y), tmp_path / "model.json")
        loaded = learners.load(tmp_path / "model.json")
        assert (type(loaded), loaded.get_params()) == (type(model), model.get_params())
        np.testing.assert_array_equal(loaded.predict(new), model.predict(new))
        np.testing.assert_array_equal(loaded.feature_importances_, model.feature_importances_)
        if isinstance(model, RankingForest):
            assert loaded.oob_score_ == model.oob_score_
        else:
            pd.testing.assert_frame_equal(loaded.rules(), model.rules())
    json.loads((tmp_path / "model.json").read_text(), parse_constant=pytest.fail)


@pytest.mark.parametrize("name", ["tree", "forest"])
def test_files_of_every_released_format_still_load(name):
    # Python's own float() reads every digit, which pandas 2 does not.
    exact = dict.fromkeys(["noise", f"{name}-1"], float)
    rows = pd.read_csv(FORMATS / "rows.csv", parse_dates=["sold"], converters=exact)
    for version in range(1, _saving.VERSION + 1):
        model = learners.load(FORMATS / f"{name}-{version}.json")
        np.testing.assert_array_equal(model.predict(rows[X.columns]), rows[f"{name}-{version}"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:-40], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[]", "not a model"),
        (lambda text: text.replace('"version":1', '"version":2'), "newer"),
        (lambda text: text.replace('"max_depth":3', '"max_depth":4'), "checksum"),
        (lambda text: text.replace('"model":', '"other":'), "damaged"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(saved, change, message):
    saved.write_text(change(saved.read_text()))
    with pytest.raises(rk.InputError, match=message):
        learners.load(saved)


@pytest.mark.parametrize(
    ("field", "value"), [("yes", 0), ("no", 9999), ("no", -9999), ("feature", 6), ("last", 9999)]
)
def test_a_tree_that_points_outside_itself_is_refused_whatever_its_checksum(saved, field, value):
    document = json.loads(saved.read_text())
    document["model"]["trees"][0]["conditions"][field][0] = value
    saved.write_text(json.dumps({**document, "sha256": _saving._digest(document["model"])}))
    with pytest.raises(rk.InputError, match="points outside"):
        learners.load(saved)


def test_a_failed_write_leaves_the_old_file(saved, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*model.json"):
        learners.save(CRank(1).fit(X, y), saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_other_models_are_sent_to_pickle(tmp_path):
    for model in (CRank(1, splitter=LogisticRegression()), learners.create("ridge")):
        with pytest.raises(rk.InputError, match="Use pickle"):
            learners.save(model.fit(X, y), tmp_path / "model.json")
    renamed = CRank(1, splitter=LogisticRegression()).fit(X, y).set_params(splitter="cut")
    with pytest.raises(rk.InputError, match="Use pickle"):
        learners.save(renamed, tmp_path / "model.json")
    with pytest.raises(NotFittedError):
        learners.save(CRank(), tmp_path / "model.json")
