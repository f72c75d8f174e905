import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import learners
import rankeval as rk

TREE = "--learner 'crank(max_depth=3)'"


def read(ran):
    assert ran.status == 0, ran.err
    return pd.read_csv(io.StringIO(ran.out), dtype={"id": str})


def test_the_default_is_the_booster_and_its_file_scores_as_it_does(run, frame):
    ran = run("fit data.csv --label y --drop w --save m.json")
    assert (ran.status, ran.out) == (0, "")
    assert "Wrote m.json: rank-booster, fitted on 120 rows and 4 features." in ran.err
    model, found = learners.load("m.json"), read(run("predict m.json data.csv"))
    assert isinstance(model, learners.RankBooster)
    assert list(found) == ["score", "rank"]
    np.testing.assert_allclose(found.score, model.predict(frame[["a", "b", "day", "site"]]))
    np.testing.assert_array_equal(found["rank"], found.score.rank(ascending=False, method="min"))
    assert rk.iauc(frame.y, found.score) > 0.8


@pytest.mark.parametrize("learner", ["scorecard", "'crank(max_depth=2)'"])
def test_a_card_or_a_small_tree_is_printed_whole(run, learner):
    ran = run(
        f"fit data.csv --label y --feature a --feature site --learner {learner} --save m.json"
    )
    assert all(rule in ran.out for rule in learners.load("m.json").rules()["rule"])


def test_low_labels_can_rank_first(run, frame):
    run(f"fit data.csv --label y --lower-is-better y {TREE} --save m.json")
    assert rk.iauc(-frame.y, read(run("predict m.json data.csv")).score) > 0.8


def test_printed_rules_give_the_label_as_it_was_written(run, frame):
    ran = run("fit data.csv --label w --lower-is-better w --learner 'crank(max_depth=1)' --save m")
    best = frame.w[learners.load("m").apply(frame.drop(columns="w")) == 0]
    first = next(line for line in ran.out.splitlines() if f" {len(best)} " in line)
    assert float(first.split()[-1]) == pytest.approx(best.mean(), abs=1e-3)
    ran = run(f"fit data.csv --label site --order p,q,r,s,t,u {TREE} --save m")
    assert "rows" in ran.out
    assert "label_mean" not in ran.out


def test_kept_columns_stay_as_written_and_no_text_becomes_a_formula(run, frame):
    run(f"fit data.csv --label y --feature a {TREE} --save m.json")
    Path("new.csv").write_text("id,a,score\n007,1,-1.50\n=A1,,x\n,-2,\n")
    lines = run("predict m.json new.csv --keep id --keep score").out.splitlines()
    assert [line.split(",")[:2] for line in lines] == [
        ["id", "score_kept"], ["007", "-1.50"], ["'=A1", "x"], ["", ""],
    ]  # fmt: skip


def test_every_format_and_a_file_hold_the_same_rows(run, monkeypatch):
    monkeypatch.setattr("rankeval.report._rows._PIECE", 50)
    run(f"fit data.csv --label y {TREE} --save m.json")
    ran = run("predict m.json data.csv --keep site")
    assert run("predict m.json data.csv --keep site --output out.csv").out == ""
    assert Path("out.csv").read_text() == ran.out
    as_json = json.loads(run("predict m.json data.csv --keep site --format json").out)
    assert as_json == read(ran).to_dict("records")
    assert len(run("predict m.json data.csv --top 3 --format table").out.splitlines()) == 6


def test_a_model_trained_within_groups_ranks_inside_them(run):
    run(f"fit data.csv --label y --within day {TREE} --save m.json")
    found = read(run("predict m.json data.csv --keep day"))
    expected = found.groupby("day").score.rank(ascending=False, method="min")
    np.testing.assert_array_equal(found["rank"], expected)
    assert read(run("predict m.json data.csv --keep day --top 2")).day.value_counts().eq(2).all()
    assert read(run("predict m.json data.csv --within ''"))["rank"].max() > 10


def test_the_training_files_codes_and_date_order_carry_over(run, frame):
    written = frame.assign(day=frame.day.dt.strftime("%d/%m/%Y"), a=frame.a.mask(frame.y > 1, -999))
    written.to_csv("coded.csv", index=False)
    run(f"fit coded.csv --label y --missing -999 --date-order dmy {TREE} --save m.json")
    expected = learners.load("m.json").predict(
        frame.assign(a=frame.a.mask(frame.y > 1)).iloc[:, 1:]
    )
    np.testing.assert_allclose(read(run("predict m.json coded.csv")).score, expected)


@pytest.mark.parametrize("file", ["prices.csv", "-"])
def test_the_training_files_decimal_mark_carries_over(run, monkeypatch, file):
    text = "y,price\n" + "".join(f"{k},{k}.500\n" for k in range(1, 40))
    Path("prices.csv").write_text(text)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    run(f"fit {file} --label y --decimal , {TREE} --save m.json")
    expected = learners.load("m.json").predict(pd.DataFrame({"price": range(1500, 40_000, 1000)}))
    assert len(set(expected)) == 8
    np.testing.assert_array_equal(read(run("predict m.json prices.csv")).score, expected)


def test_another_learner_is_a_pickle_that_needs_trust(run):
    assert "needs --trust" in run("fit data.csv --label y --learner ridge --save m.json").err
    refused = run("predict m.json data.csv")
    assert (refused.status, "pass --trust" in refused.err) == (2, True)
    assert len(read(run("predict m.json data.csv --trust"))) == 120


def test_tuning_says_what_it_chose(run):
    assert "Tuning chose" in run("fit data.csv --label y --learner knn --tune 3 --save m.json").err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit data.csv --label y --save data.csv", "would overwrite"),
        ("fit data.csv --label y --label a --save m.json", "one label"),
        ("fit data.csv --save m.json", "--label"),
        ("fit data.csv --label y --metric cma --save m.json", "--tune"),
        ("fit data.csv --label y --learner crnak --save m.json", "crank"),
        ("predict data.csv data.csv", "not a saved model"),
        ("predict absent.json data.csv", "absent.json"),
        ("predict absent.json data.csv --output data.csv", "would overwrite"),
        ("predict absent.json data.csv --top 0", "--top"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(run, command, message):
    before = Path("data.csv").read_bytes()
    ran = run(command)
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err.splitlines()[-1]
    assert (Path("data.csv").read_bytes(), Path("m.json").exists()) == (before, False)
