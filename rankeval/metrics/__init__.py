"""Arrays in, numbers and curves out."""

from rankeval.metrics._errors import (
    InputError,
    RankevalWarning,
    TiedLabelsWarning,
    UndefinedMetricWarning,
)
from rankeval.metrics._functions import cma, concordance, cpa, iauc, kendall_tau, mse, spearman
from rankeval.metrics._iroc import AucProfile, IrocCurve, auc_profile, iroc_curve
from rankeval.metrics._registry import Metric, available_metrics, get_metric, register_metric
from rankeval.metrics._roc import RocCurve, auc, roc_curve
from rankeval.metrics._scoring import evaluate, scorer

__all__ = [
    "AucProfile",
    "InputError",
    "IrocCurve",
    "Metric",
    "RankevalWarning",
    "RocCurve",
    "TiedLabelsWarning",
    "UndefinedMetricWarning",
    "auc",
    "auc_profile",
    "available_metrics",
    "cma",
    "concordance",
    "cpa",
    "evaluate",
    "get_metric",
    "iauc",
    "iroc_curve",
    "kendall_tau",
    "mse",
    "register_metric",
    "roc_curve",
    "scorer",
    "spearman",
]
