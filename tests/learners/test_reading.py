import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from learners import CRank
from tests.learners.tables import houses

X, y = houses(300)


def holds(rule, row):
    """Read a rule as a person would: a clause is false for a missing value unless it says so."""

    def clause(match):
        text = match.group()
        name = next(column for column in row if re.search(rf"\b{column}\b", text))
        value, or_missing = row[name], text.endswith(" or missing")
        text = text.removesuffix(" or missing")
        if " is " in text:
            return str(pd.isna(value) != ("not" in text))
        if pd.isna(value):
            return str(or_missing)
        if "{" in text:
            return str(
                (value in text[text.index("{") + 1 : -1].split(", ")) != (" not in " in text)
            )
        text = re.sub(r"\d{4}-[\d-]+( [\d:]+)?", lambda day: f"date('{day.group()}')", text)
        return str(eval(text, {name: value, "date": pd.Timestamp}))

    number = r"-?\d[\d.e-]*(?: \d\d:[\d:]+)?"
    interval = rf"(?:{number} < )?[a-z]+ (?:<=|>) {number}"
    pattern = (
        rf"[a-z]+ is (?:not )?missing|(?:[a-z]+ (?:not )?in \{{.*?\}}|{interval})(?: or missing)?"
    )
    return eval(re.sub(pattern, clause, rule))


@pytest.mark.parametrize("splitter", ["cut", "box", "leafrank"])
@pytest.mark.slow
def test_each_row_meets_the_rule_of_its_own_cell_and_no_other(splitter):
    model = CRank(4, splitter=splitter).fit(X, y)
    rules, cells = model.rules(), model.apply(X)
    for row, cell in zip(X.to_dict("records"), cells, strict=True):
        assert [k for k, rule in enumerate(rules.rule) if holds(rule, row)] == [cell]
    assert rules.score.is_monotonic_decreasing
    np.testing.assert_array_equal(rules.score[cells], model.predict(X))
    labels = pd.Series(y).groupby(cells)
    expected = [labels.size(), labels.min(), labels.quantile(0.5, "lower"), labels.max()]
    np.testing.assert_array_equal(
        rules[["rows", "label_min", "label_median", "label_max"]].T, expected
    )


def test_labels_are_shown_in_their_own_type():
    rules = CRank(2, "concordance").fit(X[["state"]], X.state).rules()
    assert rules.label_median.tolist() == ["good", "fair", "poor"]
    assert rules.rule.tolist() == [f"state in {{{name}}}" for name in rules.label_median]


@pytest.mark.parametrize("splitter", ["box", LogisticRegression()])
def test_the_drawing_has_a_box_for_each_cell_and_keeps_names_as_text(splitter):
    model = CRank(4, splitter=splitter).fit(X.rename(columns={"area": r"$\bad$"}), y)
    ax = model.plot(max_depth=2)
    ax.figure.canvas.draw()
    assert len(ax.texts) == 7
    assert "300 rows" in ax.texts[0].get_text()
    plt.close(ax.figure)
