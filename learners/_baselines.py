"""The baseline regressors. Keywords go to each library's own class, over these defaults."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

from learners._encoded import Encoded
from learners._fitting import fit_model
from rankeval._utils import Array, Floats, thread_limit
from rankeval.exceptions import collecting
from rankeval.metrics import cma


def constant(**params: object) -> Encoded:
    """The same score for every row: what chance looks like."""
    return Encoded(DummyRegressor(**params), "native")


def ridge(**params: object) -> Encoded:
    """Ridge regression, with the penalty chosen by leave-one-out."""
    if "alpha" in params:
        return Encoded(Ridge(**params))
    return Encoded(RidgeCV(**{"alphas": tuple(10.0**k for k in range(-3, 6)), **params}))


def knn(**params: object) -> Encoded:
    """The ten nearest neighbours on standardised features, the nearer counting more."""
    return Encoded(KNeighborsRegressor(**{"n_neighbors": 10, "weights": "distance", **params}))


def cart(**params: object) -> Encoded:
    """A regression tree, with its size chosen by cross-validation unless one is given."""
    sized = any(key.startswith(("max_depth", "max_leaf", "min_", "ccp_")) for key in params)
    tree = DecisionTreeRegressor(**params)
    return Encoded(tree if sized else SizedTree(tree), "one-hot")


def random_forest(**params: object) -> Encoded:
    """scikit-learn's random forest."""
    return Encoded(RandomForestRegressor(**params), "one-hot")


def gradient_boosting(**params: object) -> Encoded:
    """scikit-learn's histogram gradient boosting."""
    return Encoded(HistGradientBoostingRegressor(**params), "native")


def lightgbm(**params: object) -> Encoded:
    """LightGBM, with its defaults."""
    from lightgbm import LGBMRegressor

    # n_jobs=0 follows OpenMP's limit, which the harness sets; the default takes every core.
    quiet = {"n_jobs": 0, "verbose": -1, "deterministic": True, "force_col_wise": True}
    return Encoded(LGBMRegressor(**{**quiet, **params}), "native")


def xgboost(**params: object) -> Encoded:
    """XGBoost, with its defaults."""
    from xgboost import XGBRegressor

    return Encoded(XGBRegressor(**{"enable_categorical": True, **params}), "native")


def catboost(random_state: int | None = None, **params: object) -> Encoded:
    """CatBoost, with its defaults."""
    from catboost import CatBoostRegressor

    CatBoostRegressor(**params)  # refuses a wrong keyword
    return Encoded(CatBoost(params, random_state), "native")


class SizedTree(RegressorMixin, BaseEstimator):
    """A tree whose `min_samples_leaf` is chosen by five-fold cross-validation, on CMA."""

    def __init__(self, tree: DecisionTreeRegressor) -> None:
        self.tree = tree

    def fit(self, X: Array, y: Floats, sample_weight: Floats | None = None) -> Self:
        sizes = [size for size in (1, 2, 4, 8, 16, 32, 64, 128, 256) if size <= len(y) / 2]
        # Small leaves never win on large tables, and they are the slowest to try.
        smallest = min(len(y) / 5000, 16)
        grid = {"min_samples_leaf": [size for size in sizes if size >= smallest] or [1]}
        folds = KFold(min(5, max(len(y), 2)), shuffle=True, random_state=0)
        search = GridSearchCV(self.tree, grid, scoring=_held_out_cma, cv=folds, error_score="raise")
        self.tree_ = fit_model(search, X, y, sample_weight=sample_weight).best_estimator_
        return self

    def predict(self, X: Array) -> Floats:
        return np.asarray(self.tree_.predict(X))


def _held_out_cma(
    model: DecisionTreeRegressor, X: Array, y: Floats, sample_weight: Floats | None = None
) -> float:
    with collecting():  # A fold with only one label is no cause for a warning.
        value = cma(y, model.predict(X), sample_weight=sample_weight)
    return 0.5 if np.isnan(value) else value


class CatBoost(RegressorMixin, BaseEstimator):
    """CatBoost names its categorical columns at the fit, and ignores OpenMP's thread limit."""

    def __init__(self, params: dict[str, object], random_state: int | None = None) -> None:
        self.params = params
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: Floats, sample_weight: Floats | None = None) -> Self:
        from catboost import CatBoostRegressor

        settings = {"thread_count": thread_limit(), "allow_writing_files": False}
        if not self.params.keys() & {"verbose", "silent", "logging_level"}:
            settings["verbose"] = False
        if self.random_state is not None and "random_seed" not in self.params:
            settings["random_seed"] = self.random_state
        categorical = list(X.select_dtypes("category"))
        self.model_ = CatBoostRegressor(**{**settings, **self.params})
        self.model_.fit(_coded(X), y, cat_features=categorical, sample_weight=sample_weight)
        return self

    def predict(self, X: pd.DataFrame) -> Floats:
        return np.asarray(self.model_.predict(_coded(X), thread_count=thread_limit()))


def _coded(X: pd.DataFrame) -> pd.DataFrame:
    return X.assign(**{name: X[name].cat.codes for name in X.select_dtypes("category").columns})
