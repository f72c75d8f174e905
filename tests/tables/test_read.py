import dataclasses
import inspect
import io

import pytest

from rankeval.exceptions import InputError, RankevalWarning, for_command
from rankeval.tables import read_table
from rankeval.tables._options import ReadOptions


def test_paths_streams_and_standard_input(tmp_path, monkeypatch):
    path = tmp_path / "données.csv"
    path.write_text("y\n1\n")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"y\n1\n")))
    for source in (path, str(path), "-", io.StringIO("y\n1\n"), io.BytesIO(b"y\n1\n")):
        assert read_table(source).to_dict("list") == {"y": [1]}


@pytest.mark.parametrize("rows", [2, 500_000])
def test_the_frame_is_the_callers_own(tmp_path, rows):
    path = tmp_path / "data.csv"
    path.write_text("y,t\n" + "0.5,123456\n" * rows)
    frame = read_table(path)
    path.write_text("")
    frame.loc[0, "y"] = 1.5
    assert frame["y"].sum() == rows / 2 + 1


def test_columns_come_in_the_callers_order_and_spelling():
    frame = read_table(io.StringIO("a, Sale  Price ,b\n1,2,3\n"), columns=["B", "sale_price"])
    assert list(frame.to_dict("list").items()) == [("B", [3]), ("sale_price", [2])]


def test_names():
    content = "price,Price,y,y\n1,2,3,4\n"
    assert read_table(io.StringIO(content), columns="Price")["Price"][0] == 2
    assert read_table(io.StringIO(content), duplicates="number")["y_2"][0] == 4
    for columns, message in [
        ("PRICE", "could be any"),
        ("pirce", "Did you mean"),
        ("y", "3 and 4 are both named 'y'.*duplicates='number'"),
        (None, "both named"),
    ]:
        with pytest.raises(InputError, match=message):
            read_table(io.StringIO(content), columns=columns)


def test_only_what_matters_is_a_warning():
    with pytest.warns(RankevalWarning, match="Dropped 1 censored") as caught:
        read_table(io.StringIO("Title\ny,s\n1,2\n>3,4\n"), censored="drop")
    assert len(caught) == 1


def test_bad_sources(tmp_path):
    (tmp_path / "data.csv").touch()
    for source, message in [
        (tmp_path / "date.csv", "Did you mean 'data.csv'"),
        (tmp_path, "folder"),
        (tmp_path / "data.csv", "empty"),
        (3, "got int"),
    ]:
        with pytest.raises(InputError, match=message):
            read_table(source)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("decimal", ";"), ("date_order", "dym"), ("censored", True), ("delimiter", "::")),
        *(("encoding", "nope"), ("header_row", 0), ("skip_footer", -1), ("max_columns", "9")),
    ],
)
def test_bad_options_are_named_both_ways(name, value):
    with pytest.raises(InputError, match=f"^{name} must") as caught:
        read_table(io.StringIO("y\n1\n"), **{name: value})
    assert for_command(caught.value).startswith(f"--{name.replace('_', '-')} must")


def test_every_option_is_a_keyword_with_the_same_default():
    keywords = inspect.signature(read_table).parameters
    for field in dataclasses.fields(ReadOptions):
        assert keywords[field.name].default == field.default
