"""The built-in learners and their search spaces."""

import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

from scipy.stats import loguniform, uniform

from learners import _baselines
from learners._booster import RankBooster
from learners._crank import CRank
from learners._forest import RankingForest
from learners._rank_target import RankTarget
from learners._registry import Entry
from learners._treerank import TreeRank

_LEAVES = [1, 2, 5, 10, 20, 50]
_SHARES = [0.2, 0.3, 0.5, 0.7, 1.0]
_RATE = loguniform(0.01, 0.3)
_TREE = {"splitter": ["cut", "box", "leafrank"], "min_samples_leaf": _LEAVES}
_FOREST = {"max_features": _SHARES, "min_samples_leaf": _LEAVES[:4], "leafrank_depth": [3, 4, 6, 8]}

_BASELINES: dict[str, tuple[Callable[..., Any], dict[str, Any] | None]] = {
    "constant": (_baselines.constant, None),
    "ridge": (_baselines.ridge, {"alpha": loguniform(1e-3, 1e4)}),
    "knn": (
        _baselines.knn,
        {"n_neighbors": [3, 5, 10, 20, 40], "weights": ["uniform", "distance"]},
    ),
    "cart": (_baselines.cart, {"max_depth": [3, 5, 8, 12, None], "min_samples_leaf": _LEAVES}),
    "random-forest": (
        _baselines.random_forest,
        {"max_features": _SHARES, "min_samples_leaf": _LEAVES[:5]},
    ),
    "gradient-boosting": (
        _baselines.gradient_boosting,
        {
            "learning_rate": _RATE,
            "max_iter": [100, 300, 1000],
            "max_leaf_nodes": [4, 8, 16, 31, 63],
            "min_samples_leaf": _LEAVES[2:],
            "max_features": _SHARES,
        },
    ),
    "lightgbm": (
        _baselines.lightgbm,
        {
            "learning_rate": _RATE,
            "n_estimators": [100, 300, 1000],
            "num_leaves": [4, 8, 16, 31, 63],
            "min_child_samples": _LEAVES[2:],
            "colsample_bytree": _SHARES,
        },
    ),
    "xgboost": (
        _baselines.xgboost,
        {
            "learning_rate": _RATE,
            "n_estimators": [100, 300, 1000],
            "max_depth": [2, 3, 4, 6, 8],
            "subsample": uniform(0.5, 0.5),
            "colsample_bytree": _SHARES,
        },
    ),
    "catboost": (
        _baselines.catboost,
        {"learning_rate": _RATE, "depth": [4, 6, 8], "l2_leaf_reg": loguniform(1, 30)},
    ),
}


def _on_ranks(factory: Callable[..., Any], /, **params: Any) -> RankTarget:
    return RankTarget(factory(**params))


def entries() -> Iterator[Entry]:
    yield Entry("crank", CRank, _TREE, "One readable tree that raises IAUC.")
    kendall = functools.partial(CRank, criterion="concordance")
    yield Entry("crank-kendall", kendall, _TREE, "The same tree, raising concordance.")
    yield Entry("treerank", TreeRank, _TREE, "The same tree, raising the AUC of two classes.")
    yield Entry("crank-forest", RankingForest, _FOREST, "Bagged LeafRank trees, for IAUC.")
    bipartite = functools.partial(RankingForest, criterion="auc")
    yield Entry("treerank-forest", bipartite, _FOREST, "Bagged LeafRank trees, for AUC.")
    boosting = {"learning_rate": loguniform(0.02, 0.2), "max_leaf_nodes": [4, 8, 16, 31, 63]}
    yield Entry("rank-booster", RankBooster, boosting, "Boosting on ranks: the most accurate.")
    for name, (factory, space) in _BASELINES.items():
        needs = name if name in ("lightgbm", "xgboost", "catboost") else None
        yield Entry(name, factory, space, inspect.getdoc(factory) or "", needs)
        twin = functools.partial(_on_ranks, factory)
        yield Entry(f"{name}-on-ranks", twin, space, f"{name}, fitted on the labels' ranks.", needs)
