"""Metrics for a model or a scoring function, and scorers for scikit-learn's model selection."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from rankeval.exceptions import InputError
from rankeval.metrics._columns import as_series
from rankeval.metrics._inputs import warn_of_different_indexes
from rankeval.metrics._registry import Metric, get_metric, takes


def model_scores(model: Any, X: Any, pos_label: Any = None, to_scale: bool = False) -> Any:
    """One score a row, from `decision_function`, `predict_proba`, `predict` or a call.

    A classifier's score is for `pos_label`, or else for the last of its two classes.
    `to_scale` passes over `decision_function`.
    """
    if isinstance(model, type):
        raise InputError(f"{model.__name__} is a class. Pass a fitted instance of it.")
    decides = hasattr(model, "decision_function") and not to_scale
    if decides or hasattr(model, "predict_proba"):
        return _classifier_scores(model, X, pos_label, decides)
    if hasattr(model, "predict"):
        return model.predict(X)
    if callable(model):
        return model(X)
    raise InputError(
        "model must be a function of X, or have decision_function, predict_proba or predict; "
        f"got {type(model).__name__}. To score predictions that you have, call iauc(y, scores)."
    )


def _classifier_scores(model: Any, X: Any, pos_label: Any, decides: bool) -> Any:
    scores = np.asarray(model.decision_function(X) if decides else model.predict_proba(X))
    classes = np.asarray(getattr(model, "classes_", [])).tolist()
    if len(classes) > 2 or (scores.ndim == 2 and scores.shape[1] > 2):
        raise InputError(
            f"{type(model).__name__} has more than two classes, so it has no one score. Pass a "
            "function that gives one, such as lambda X: model.predict_proba(X) @ model.classes_."
        )
    if pos_label is not None and classes and pos_label not in classes:
        raise InputError(f"pos_label={pos_label!r} is not among the model's classes, {classes}.")
    first = len(classes) == 2 and pos_label is not None and pos_label == classes[0]
    if scores.ndim == 2 and scores.shape[1] == 2:
        return scores[:, 0 if first else 1]
    if first:
        return -scores if decides else 1 - scores
    return scores


def _higher_class(model: Any, y: Any) -> Any:
    """scikit-learn sorts classes by name, which need not be an ordered category's own order."""
    classes = np.asarray(getattr(model, "classes_", [])).tolist()
    if len(classes) != 2 or isinstance(y, np.ndarray | list):
        return None
    dtype = as_series(y, "y").dtype
    if not getattr(dtype, "ordered", False):
        return None
    return next((name for name in dtype.categories[::-1] if name in classes), None)


def _measure(model: Any, X: Any, y: Any, metrics: list[Metric], options: Any) -> dict[str, float]:
    for option in options:
        if not any(takes(metric, option) for metric in metrics):
            names = ", ".join(metric.name for metric in metrics)
            raise InputError(f"{option} is not an option of {names}.")
    warn_of_different_indexes({"X": X, "y": y})
    scores: dict[Any, Any] = {}
    values = {}
    for metric in metrics:
        own = {key: value for key, value in options.items() if takes(metric, key)}
        positive = own.get("pos_label")
        if positive is None:
            positive = _higher_class(model, y)
        # A decision function has the right order, but not the label's scale.
        wanted = (positive, metric.name == "mse")
        if wanted not in scores:
            scores[wanted] = model_scores(model, X, *wanted)
        values[metric.name] = metric.function(y, scores[wanted], **own)
    return values


def evaluate(
    model: Any, X: Any, y: Any, metrics: str | Iterable[str] = ("iauc",), **options: Any
) -> dict[str, float]:
    """Score a fitted model, or a function of X, by each metric.

    Options such as `sample_weight`, `weighting` and `pos_label` go to the metrics that take them.

    >>> evaluate(lambda X: [-x for x in X], [3, 2, 1], [10, 20, 30], ["iauc", "kendall_tau"])
    {'iauc': 1.0, 'kendall_tau': 1.0}
    """
    names: list[Any] = [metrics] if isinstance(metrics, str) or callable(metrics) else list(metrics)
    if not names:
        raise InputError("metrics is empty. Name at least one, such as 'iauc'.")
    return _measure(model, X, y, [get_metric(name) for name in names], options)


class _Scorer:
    """A callable for `scoring=`. It carries its metric, so that it works in worker processes."""

    def __init__(self, metric: Metric, options: dict[str, Any]) -> None:
        self._metric = metric
        self._options = options
        self._weight_request: bool | str | None = None

    def __call__(self, estimator: Any, X: Any, y_true: Any, sample_weight: Any = None) -> float:
        options = self._options
        if sample_weight is not None:
            options = {**options, "sample_weight": sample_weight}
        value = _measure(estimator, X, y_true, [self._metric], options)[self._metric.name]
        return value if self._metric.higher_is_better else -value

    def _accept_sample_weight(self) -> bool:
        # A weighted search over several scorers asks this of each, and fails if it is absent.
        return True

    def set_score_request(self, *, sample_weight: bool | str | None) -> "_Scorer":
        """Ask for each fold's weights under scikit-learn's metadata routing."""
        self._weight_request = sample_weight
        return self

    def get_metadata_routing(self) -> Any:
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=self._weight_request)
        return request

    def __repr__(self) -> str:
        options = "".join(f", {key}={value!r}" for key, value in self._options.items())
        return f"scorer({self._metric.name!r}{options})"


def scorer(metric: str = "iauc", **options: Any) -> _Scorer:
    """A scorer for `cross_val_score`, `GridSearchCV` and the like.

    As scikit-learn expects, higher is always better: `scorer("mse")` gives minus the error.
    """
    found = get_metric(metric)
    for option in options:
        if not takes(found, option):
            raise InputError(f"{option} is not an option of {metric}.")
    return _Scorer(found, options)
