"""Trees and forests as versioned JSON. Loading one runs no code."""

import dataclasses
import hashlib
import json
import math
import os
from pathlib import Path
from typing import Any, get_args

import numpy as np
from sklearn.utils.validation import check_is_fitted

from learners._crank import CRank
from learners._features import Feature, Kind, Schema, json_value
from learners._forest import RankingForest
from learners._tree.conditions import CONDITION, Conditions
from learners._tree.tree import CELL, Tree
from learners._treerank import TreeRank
from rankeval._utils import Array, write_atomically
from rankeval._version import __version__
from rankeval.exceptions import InputError

FORMAT, VERSION = "rankeval-model", 1
Saveable = CRank | TreeRank | RankingForest
_CLASSES = {kind.__name__: kind for kind in get_args(Saveable)}


def save(model: Saveable, path: str | os.PathLike[str]) -> None:
    """Write a fitted tree or forest to a JSON file, which every later release can load.

    Parameters
    ----------
    model : CRank, TreeRank or RankingForest
        A fitted model with a built-in splitter. Use pickle for any other model.
    path : str or path-like
        The file to write. An existing one is replaced in one step, so a crash leaves it whole.

    Examples
    --------
    >>> import tempfile
    >>> tree = CRank(max_depth=1).fit([[1], [2], [3], [4]], [1, 2, 3, 4])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(tree, f"{folder}/tree.json")
    ...     load(f"{folder}/tree.json")
    CRank(max_depth=1)
    """
    if type(model) not in _CLASSES.values() or _uses_a_classifier(model):
        raise InputError(
            "save writes CRank, TreeRank and RankingForest with a built-in splitter; got "
            f"{model!r}. Use pickle for other models, as for scikit-learn's."
        )
    body = {
        "class": type(model).__name__,
        "params": {name: _param(value) for name, value in model.get_params(deep=False).items()},
        "named_columns": hasattr(model, "feature_names_in_"),
        "features": [dataclasses.asdict(feature) for feature in model._schema.features],
        "trees": [_tree_to_json(tree) for tree in model._trees],
    }
    if isinstance(model, RankingForest):
        body["leaf_ranks"] = [ranks.tolist() for ranks in model._leaf_ranks]
        if hasattr(model, "oob_score_"):
            body["oob_score"] = _listed(np.array([model.oob_score_]))[0]
    else:
        body |= {"leaf_labels": model._leaf_labels, "prune_price": model.prune_price_}
        if model._leaf_totals is not None:
            body["leaf_totals"] = _listed(model._leaf_totals.ravel())
    header = {"format": FORMAT, "version": VERSION, "written_by": __version__}
    write_atomically(path, _text({**header, "sha256": _digest(body), "model": body}))


def load(path: str | os.PathLike[str]) -> Saveable:
    """Read a model that `save` wrote. No code in the file is run.

    Parameters
    ----------
    path : str or path-like
        The file to read.

    Returns
    -------
    CRank, TreeRank or RankingForest
        The fitted model, whose predictions are identical to the original's.

    Raises
    ------
    InputError
        If the file is damaged, is not a saved model, or has a newer format than this release reads.

    Examples
    --------
    >>> import tempfile
    >>> tree = CRank(max_depth=1).fit([[1], [2], [3], [4]], [1, 2, 3, 4])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(tree, f"{folder}/tree.json")
    ...     load(f"{folder}/tree.json").predict([[1], [4]])
    array([0.5, 1. ])
    """
    content = Path(path).read_bytes()
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged, or is not a saved model: it is not JSON.") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a model that learners.save wrote.")
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"{path} has format version {version}, which is newer than this release reads "
            f"({VERSION}). Upgrade rankeval-toolkit."
        )
    try:
        _require(version == VERSION, "its format version is unknown")
        _require(document["sha256"] == _digest(document["model"]), "its checksum does not match")
        return _model_from_json(document["model"])
    except (KeyError, TypeError, ValueError, IndexError, OverflowError, AttributeError) as error:
        reason = error if isinstance(error, ValueError) else f"a part is invalid ({error!r})"
        raise InputError(f"{path} is damaged: {reason}. Restore it, or fit it again.") from error


def _uses_a_classifier(model: Saveable) -> bool:
    """The parameter may have been changed since the fit, so the trees are asked too."""
    check_is_fitted(model)
    return not isinstance(model.splitter, str) or any(tree.models for tree in model._trees)


def _text(document: object) -> bytes:
    return json.dumps(document, separators=(",", ":"), sort_keys=True, allow_nan=False).encode()


def _digest(body: object) -> str:
    return hashlib.sha256(_text(body)).hexdigest()


def _param(value: object) -> str | float | None:
    """A random generator's state is not kept."""
    return None if value is None or isinstance(value, np.random.RandomState) else json_value(value)


def _listed(values: Array) -> list[float | str]:
    """JSON has no infinity or NaN, so those are written as text."""
    return [value if math.isfinite(value) else str(value) for value in values.tolist()]


def _tree_to_json(tree: Tree) -> dict[str, object]:
    def columns(table: Array) -> dict[str, list[float | str]]:
        return {name: _listed(table[name]) for name in table.dtype.names or ()}

    table, members = tree.conditions
    return {"cells": columns(tree.cells), "conditions": columns(table), "members": members.tolist()}


def _model_from_json(body: dict[str, Any]) -> Saveable:
    model: Saveable = _CLASSES[body["class"]](**body["params"])
    features = [Feature(**{**f, "categories": tuple(f["categories"])}) for f in body["features"]]
    _require(all(f.kind in get_args(Kind) for f in features), "a column is of no known kind")
    model._schema, model.n_features_in_ = Schema(tuple(features)), len(features)
    if body["named_columns"]:
        model.feature_names_in_ = np.array([feature.name for feature in features], dtype=object)
    trees = [_tree_from_json(tree, len(features)) for tree in body["trees"]]
    _require(len(trees) > 0, "it has no tree")
    if isinstance(model, RankingForest):
        ranks = [np.array(own, np.float64) for own in body["leaf_ranks"]]
        _require([r.shape for r in ranks] == [t.cells.shape for t in trees], "ranks are missing")
        model._trees, model._leaf_ranks = trees, ranks
        if "oob_score" in body:
            model.oob_score_ = float(body["oob_score"])
    else:
        model._tree, model._leaf_labels = trees[0], body["leaf_labels"]
        model.prune_price_ = float(body["prune_price"])
        if "leaf_totals" in body:
            model._leaf_totals = np.array(body["leaf_totals"], np.float64).reshape(-1, 3)
    model._fitted = True
    return model


def _table(columns: dict[str, list[float | str]], dtype: np.dtype[np.void]) -> Array:
    names = dtype.names or ()
    table = np.zeros(len(columns[names[0]]), dtype)
    for name in names:
        _require(len(columns[name]) == len(table), f"the list {name!r} has the wrong length")
        table[name] = np.array(columns[name], dtype=object)
    return table


def _tree_from_json(saved: dict[str, Any], features: int) -> Tree:
    """Kernels do not check their indices, so every one is checked here, whatever the checksum."""
    cells, table = _table(saved["cells"], CELL), _table(saved["conditions"], CONDITION)
    members = np.array(saved["members"], np.int32).ravel()
    _require(len(cells) > 0, "a tree has no cell")

    def leads_on(edges: Array, after: Array | int) -> bool:
        to_a_later_condition = (after < edges) & (edges < len(table))
        return bool(np.where(edges < 0, ~edges < len(cells), to_a_later_condition).all())

    higher, places = cells["higher"], np.arange(len(table))
    checks = [
        leads_on(table["yes"], places) and leads_on(table["no"], places),
        leads_on(cells["entry"], -1),
        ((higher == -1) | ((higher > np.arange(len(cells))) & (higher < len(cells) - 1))).all(),
        ((table["feature"] >= 0) & (table["feature"] < features)).all(),
        ((table["cell"] >= 0) & (table["cell"] < len(cells))).all(),
        ((table["first"] >= 0) & (table["first"] <= table["last"])).all(),
        (table["last"] <= len(members)).all(),
    ]
    _require(all(checks), "a tree points outside itself")
    return Tree(cells, Conditions(table, members))


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)
