"""What was written against a release, or pickled with it, keeps working."""

import importlib
import json
import pickle
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

import rankeval as rk
from tests.released import record

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/signatures.json"))
PICKLES = [path for release in RELEASES for path in sorted(release.glob("*.pickle"))]
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def recorded(release, part):
    return json.loads((release / f"{part}.json").read_text())


def positional(parameters):
    return [name for name, kind, _ in parameters if kind.startswith("POSITIONAL")]


@each_release
def test_every_call_still_binds_in_the_same_way(release):
    signatures = record.signatures()
    for name, before in recorded(release, "signatures").items():
        assert name in signatures
        if before is None:
            continue
        now = {key: (kind, default) for key, kind, default in signatures[name]}
        assert positional(signatures[name])[: len(positional(before))] == positional(before), name
        for key, kind, default in before:
            if kind == "VAR_KEYWORD":
                # Its keywords may have been spelled out since, which the test below holds.
                continue
            assert now[key][0] in (kind, "POSITIONAL_OR_KEYWORD"), (name, key)
            assert default in (None, now[key][1]), (name, key)
        for key in now.keys() - {key for key, _, _ in before}:
            assert now[key][1] is not None or now[key][0].startswith("VAR"), (name, key)


def test_keywords_that_were_passed_on_are_still_taken(tmp_path):
    X, y = record.rows()
    shared = {"sample_weight": X["age"], "nan_policy": "omit", "weighting": "uniform"}
    value = rk.iauc(y, X["dose"], **shared)
    assert rk.evaluate(lambda X: X["dose"], X, y, **shared) == {"iauc": value}
    assert rk.scorer("iauc", **shared)(lambda X: X["dose"], X, y) == value
    assert rk.estimate(y, X["dose"], **shared).value == value
    drawn = {"confidence": 0.9, "method": "bootstrap", "n_resamples": 9, "seed": 1, **shared}
    assert rk.compare(y, X["dose"], X["age"], **drawn).value_a == value
    assert rk.compare_all(y, X[["dose", "age"]], **drawn).value_a[0] == value
    grouped = {"min_size": 3, "average": "size", **shared}
    mean = rk.by_group(y, X["dose"], X["day"], **grouped).mean
    assert rk.compare(y, X["dose"], X["age"], within=X["day"], **grouped).value_a == mean
    X.assign(y=y).to_csv(tmp_path / "rows.csv", sep=";", decimal=",", index=False)
    result = rk.score_table(tmp_path / "rows.csv", "y", "age", delimiter=";", decimal=",")
    assert result.estimates().value[0] == pytest.approx(rk.iauc(y, X["age"]))


@pytest.mark.parametrize(
    ("module", "names"),
    [
        ("rankeval.metrics", "iauc scorer InputError RankevalWarning TiedLabelsWarning"),
        ("rankeval.inference", "estimate compare by_group roc_band"),
        ("rankeval.tables", "read_table"),
        ("rankeval.harness", "benchmark Column Dataset AcrossDatasets score_table ScoreResult"),
        ("rankeval.report", "export write_report"),
    ],
)
def test_names_are_still_in_their_parts(module, names):
    for name in names.split():
        assert getattr(importlib.import_module(module), name) is getattr(rk, name)


def test_the_data_sets_and_plots_are_still_where_they_were():
    assert importlib.import_module("rankeval.harness.datasets").paper is rk.datasets.paper
    assert importlib.import_module("rankeval.report.plots").iroc is rk.plots.iroc


@each_release
def test_every_flag_is_still_there_with_its_default(release):
    commands = record.flags()
    for name, before in recorded(release, "flags").items():
        for flag, (required, default) in before.items():
            assert commands[name][flag][0] <= required, (name, flag)
            assert required or commands[name][flag][1] == default, (name, flag)
        assert not any(commands[name][flag][0] for flag in commands[name].keys() - before.keys())


@each_release
@pytest.mark.slow
def test_tables_keep_their_columns_in_place(release):
    tables = record.columns()
    for name, before in recorded(release, "columns").items():
        assert tables[name][: len(before)] == before, name


@pytest.mark.parametrize("path", PICKLES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_pickle_loads_and_gives_the_same_numbers(path):
    content = path.read_bytes()
    for library, then in recorded(path.parent, "libraries").items():
        # NumPy reads its old arrays. The others promise nothing between versions.
        package = library.replace("scikit-learn", "sklearn").encode()
        if library != "numpy" and package in content and version(library) != then:
            pytest.skip(f"it needs {library} {then}")
    loaded, (X, y) = pickle.loads(content), record.rows()
    expected = recorded(path.parent, "pickles")[path.stem]
    if path.stem == "scorers":
        assert [scorer(rk.Column("age"), X, y) for scorer in loaded] == pytest.approx(expected)
        return
    np.testing.assert_allclose(loaded.predict(X), expected, rtol=1e-12)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(loaded)).predict(X), expected, rtol=1e-12)
    assert repr(clone(loaded)) == repr(loaded)
    assert loaded.fit(X, y).predict(X).shape == y.shape
