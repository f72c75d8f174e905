"""Metrics by name."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rankeval._utils import did_you_mean
from rankeval.exceptions import InputError
from rankeval.metrics import _functions
from rankeval.metrics._inputs import NanPolicy, as_floats_if_exact, check_pair
from rankeval.metrics._roc import auc

MetricFunction = Callable[..., float]


@dataclass(frozen=True)
class Metric:
    """A named metric. `chance` is what a useless score gets, where that is a fixed number."""

    name: str
    function: MetricFunction
    higher_is_better: bool = True
    bounds: tuple[float, float] = (-math.inf, math.inf)
    chance: float | None = None
    summary: str = ""


def _uniform_iauc(
    y_true: Any, y_score: Any, *, sample_weight: Any = None, nan_policy: NanPolicy = "raise"
) -> float:
    return _functions.iauc(
        y_true, y_score, weighting="uniform", sample_weight=sample_weight, nan_policy=nan_policy
    )


def _share(name: str, function: MetricFunction, summary: str) -> Metric:
    return Metric(name, function, True, (0.0, 1.0), 0.5, summary)


def _correlation(name: str, function: MetricFunction, summary: str) -> Metric:
    return Metric(name, function, True, (-1.0, 1.0), 0.0, summary)


_BUILT_IN = (
    _share("iauc", _functions.iauc, "integrated AUC over triplets"),
    _share("iauc-uniform", _uniform_iauc, "mean AUC over the label's levels"),
    _share("auc", auc, "area under the ROC curve, for two classes"),
    _share("concordance", _functions.concordance, "share of pairs in the right order"),
    _share("cma", _functions.cma, "coefficient of monotone association, for tied labels"),
    _share("cpa", _functions.cpa, "coefficient of predictive ability"),
    _correlation("kendall_tau", _functions.kendall_tau, "Kendall's tau-b"),
    _correlation("spearman", _functions.spearman, "Spearman's rho"),
    Metric("mse", _functions.mse, False, (0.0, math.inf), None, "mean squared error"),
)
_METRICS = {metric.name: metric for metric in _BUILT_IN}


def available_metrics() -> list[str]:
    """The names of all metrics, the built-in ones first."""
    return list(_METRICS)


def get_metric(name: str) -> Metric:
    """The metric of this name."""
    if not isinstance(name, str):
        raise InputError(
            f"A metric is given by its name, such as 'iauc'; got {name!r}. "
            "Name a function of your own with register_metric."
        )
    if name not in _METRICS:
        raise InputError(
            f"There is no metric {name!r}.{did_you_mean(name, _METRICS)} "
            f"The metrics are: {', '.join(_METRICS)}."
        )
    return _METRICS[name]


def register_metric(
    name: str,
    function: MetricFunction,
    higher_is_better: bool = True,
    *,
    bounds: tuple[float, float] = (-math.inf, math.inf),
    chance: float | None = None,
) -> None:
    """Make `function(y_true, y_score)` a metric for `evaluate`, `estimate`, `benchmark` and so on.

    It gets two new float64 arrays with no missing value; only integers past 2^53 stay integers.
    It needs a `sample_weight` keyword only if you use weights. Registering a name again replaces
    it, so that a notebook cell can be rerun; the built-in names cannot be replaced.
    """
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"A metric's name must be a non-empty string; got {name!r}.")
    if any(name == metric.name for metric in _BUILT_IN):
        raise InputError(f"{name!r} is a built-in metric. Choose another name.")
    if not callable(function):
        raise InputError(
            f"function must be callable as function(y_true, y_score); got {function!r}."
        )
    if not bounds[0] < bounds[1]:
        raise InputError(f"bounds must be (lowest, highest); got {bounds!r}.")
    summary = (inspect.getdoc(function) or "").partition("\n")[0]
    _METRICS[name] = Metric(
        name, _Registered(name, function), higher_is_better, bounds, chance, summary
    )


def takes(metric: Metric, option: str) -> bool:
    """Whether an option is for this metric. All get weights, so that one that cannot says so."""
    return option in ("sample_weight", "nan_policy") or accepts(metric.function, option)


def accepts(function: Callable[..., Any], keyword: str) -> bool:
    """Whether a function can be called with this keyword."""
    try:
        inspect.signature(function).bind_partial(**{keyword: None})
    except (TypeError, ValueError):
        return False
    return True


class _Registered:
    """Gives a user's function the checks that built-in metrics have, and never drops weights.

    It gets the same arrays from every entry point. A pandas column would be indexed by its labels,
    and booleans as integers would pick rows instead of masking them.
    """

    def __init__(self, name: str, function: MetricFunction) -> None:
        self.name = name
        self.__wrapped__ = function

    def __call__(
        self,
        y_true: Any,
        y_score: Any,
        *,
        sample_weight: Any = None,
        nan_policy: NanPolicy = "raise",
        **options: Any,
    ) -> float:
        columns, weights, _ = check_pair(y_true, y_score, sample_weight, nan_policy)
        if weights is not None:
            if not accepts(self.__wrapped__, "sample_weight"):
                raise InputError(
                    f"The metric {self.name!r} has no sample_weight argument, so it cannot use "
                    "weights. Add one to its function, or leave the weights out."
                )
            options["sample_weight"] = weights.copy()
        return float(self.__wrapped__(*map(as_floats_if_exact, columns), **options))
