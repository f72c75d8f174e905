import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB

import rankeval as rk

X, y = load_diabetes(return_X_y=True)
WEIGHTS = np.random.default_rng(0).random(len(y))


def test_evaluate_takes_functions_and_regressors():
    assert rk.evaluate(lambda X: X[:, 2], X, y) == {"iauc": rk.iauc(y, X[:, 2])}
    model = Ridge().fit(X, y)
    s = model.predict(X)
    assert rk.evaluate(
        model, X, y, ["iauc", "mse"], weighting="uniform", sample_weight=WEIGHTS
    ) == {
        "iauc": rk.iauc(y, s, weighting="uniform", sample_weight=WEIGHTS),
        "mse": rk.mse(y, s, sample_weight=WEIGHTS),
    }


@pytest.mark.parametrize("model", [LogisticRegression(), GaussianNB()])
def test_a_classifier_is_scored_for_the_positive_class(model):
    names = np.where(y > 140, "high", "low")
    model.fit(X, names)
    expected = {"auc": pytest.approx(rk.auc(y > 140, model.predict_proba(X)[:, 0]))}
    assert rk.evaluate(model, X, names, "auc", pos_label="high") == expected
    assert rk.evaluate(model, X, names, "auc", pos_label="low") == expected
    ordered = pd.Series(pd.Categorical(names, ["low", "high"], ordered=True))
    assert rk.evaluate(model, X, ordered, "auc") == expected


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (GaussianNB().fit(X, y // 150), {}, "more than two classes"),
        (Ridge, {}, "fitted instance"),
        (y, {}, "function of X"),
        (np.sum, {"weighing": "uniform"}, "not an option of iauc"),
        (np.sum, {"metrics": ["iuac"]}, "Did you mean 'iauc'"),
        (np.sum, {"metrics": []}, "empty"),
    ],
)
def test_evaluate_refuses(model, options, message):
    with pytest.raises(rk.InputError, match=message):
        rk.evaluate(model, X, y, **options)


def by_hand(metric, weights=None):
    def own(rows):
        return None if weights is None else weights[rows]

    return [
        metric(y[b], Ridge().fit(X[a], y[a], own(a)).predict(X[b]), sample_weight=own(b))
        for a, b in KFold(5).split(X)
    ]


def test_scorers_work_in_model_selection():
    scorer = pickle.loads(pickle.dumps(rk.scorer("iauc")))
    assert cross_val_score(Ridge(), X, y, scoring=scorer).tolist() == by_hand(rk.iauc)
    assert (-cross_val_score(Ridge(), X, y, scoring=rk.scorer("mse"))).tolist() == by_hand(rk.mse)
    scoring = {"a": scorer, "b": rk.scorer("kendall_tau")}
    search = GridSearchCV(Ridge(), {"alpha": [1.0]}, scoring=scoring, refit="a")
    weighted = pytest.approx(np.mean(by_hand(rk.iauc, WEIGHTS)))
    assert search.fit(X, y, sample_weight=WEIGHTS).best_score_ == weighted


def test_weights_are_routed_to_a_scorer_that_asks():
    with sklearn.config_context(enable_metadata_routing=True):
        scorer = rk.scorer("cma").set_score_request(sample_weight=True)
        model = Ridge().set_fit_request(sample_weight=True)
        values = cross_val_score(model, X, y, scoring=scorer, params={"sample_weight": WEIGHTS})
    assert values.tolist() == by_hand(rk.cma, WEIGHTS)


def test_registered_metrics(registries):
    rk.register_metric("worst", lambda y, s: np.abs(y - s).max(), higher_is_better=False)
    assert "worst" in rk.available_metrics()
    assert rk.evaluate(lambda X: y + 2, X, y, "worst") == {"worst": 2}
    assert rk.scorer("worst")(lambda X: y + 2, X, y) == -2
    with pytest.raises(rk.InputError, match="cannot use weights"):
        rk.evaluate(lambda X: y, X, y, "worst", sample_weight=WEIGHTS)
    with pytest.raises(rk.InputError, match="built-in"):
        rk.register_metric("iauc", max)


def test_a_registered_metric_gets_the_same_checked_arrays_everywhere(registries):
    rk.register_metric("top-ten", lambda y, s: y[np.argsort(s)[-10:]].mean())
    labels = pd.Series(np.arange(100)).sample(frac=1, random_state=0)
    gappy = np.where(labels < 10, np.nan, labels)
    assert rk.evaluate(lambda _: labels, None, labels, "top-ten") == {"top-ten": 94.5}
    assert rk.estimate(labels, labels, "top-ten", n_resamples=9).value == 94.5
    assert (
        rk.evaluate(lambda _: gappy, None, labels, "top-ten", nan_policy="omit")["top-ten"] == 94.5
    )
    with pytest.raises(rk.InputError, match="10 missing values"):
        rk.evaluate(lambda _: gappy, None, labels, "top-ten")
    rk.register_metric("masks", lambda y, s: s[y].mean())
    with pytest.raises(IndexError):
        rk.estimate(labels > 50, labels, "masks")


def test_the_mse_of_a_classifier_is_that_of_its_probabilities():
    model = LogisticRegression().fit(X, y > 140)
    assert rk.evaluate(model, X, y > 140, "mse") == {
        "mse": rk.mse(y > 140, model.predict_proba(X)[:, 1])
    }
