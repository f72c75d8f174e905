"""Ranking when the label is a real number: metrics, their uncertainty, and benchmarks.

Names load on first use, so that a call to `iauc` imports neither pandas nor scikit-learn.
"""

from typing import TYPE_CHECKING

from rankeval._lazy import lazy_exports
from rankeval._version import __version__ as __version__

if TYPE_CHECKING:
    from rankeval.harness import AcrossDatasets as AcrossDatasets
    from rankeval.harness import BenchmarkResult as BenchmarkResult
    from rankeval.harness import Column as Column
    from rankeval.harness import Dataset as Dataset
    from rankeval.harness import PaperResult as PaperResult
    from rankeval.harness import ScoreResult as ScoreResult
    from rankeval.harness import benchmark as benchmark
    from rankeval.harness import datasets as datasets
    from rankeval.harness import load_results as load_results
    from rankeval.harness import paper_experiment as paper_experiment
    from rankeval.harness import score_table as score_table
    from rankeval.inference import Band as Band
    from rankeval.inference import Comparison as Comparison
    from rankeval.inference import Estimate as Estimate
    from rankeval.inference import GroupResult as GroupResult
    from rankeval.inference import by_group as by_group
    from rankeval.inference import compare as compare
    from rankeval.inference import compare_all as compare_all
    from rankeval.inference import estimate as estimate
    from rankeval.inference import iroc_band as iroc_band
    from rankeval.inference import roc_band as roc_band
    from rankeval.metrics import AucProfile as AucProfile
    from rankeval.metrics import InputError as InputError
    from rankeval.metrics import IrocCurve as IrocCurve
    from rankeval.metrics import Metric as Metric
    from rankeval.metrics import RankevalWarning as RankevalWarning
    from rankeval.metrics import RocCurve as RocCurve
    from rankeval.metrics import TiedLabelsWarning as TiedLabelsWarning
    from rankeval.metrics import UndefinedMetricWarning as UndefinedMetricWarning
    from rankeval.metrics import auc as auc
    from rankeval.metrics import auc_profile as auc_profile
    from rankeval.metrics import available_metrics as available_metrics
    from rankeval.metrics import cma as cma
    from rankeval.metrics import concordance as concordance
    from rankeval.metrics import cpa as cpa
    from rankeval.metrics import evaluate as evaluate
    from rankeval.metrics import get_metric as get_metric
    from rankeval.metrics import iauc as iauc
    from rankeval.metrics import iroc_curve as iroc_curve
    from rankeval.metrics import kendall_tau as kendall_tau
    from rankeval.metrics import mse as mse
    from rankeval.metrics import register_metric as register_metric
    from rankeval.metrics import roc_curve as roc_curve
    from rankeval.metrics import scorer as scorer
    from rankeval.metrics import spearman as spearman
    from rankeval.report import export as export
    from rankeval.report import plots as plots
    from rankeval.report import write_report as write_report
    from rankeval.tables import read_table as read_table
else:
    _PARTS = {
        ".metrics": [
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
        ],
        ".inference": [
            "Band",
            "Comparison",
            "Estimate",
            "GroupResult",
            "by_group",
            "compare",
            "compare_all",
            "estimate",
            "iroc_band",
            "roc_band",
        ],
        ".tables": ["read_table"],
        ".harness": [
            "AcrossDatasets",
            "BenchmarkResult",
            "Column",
            "Dataset",
            "PaperResult",
            "ScoreResult",
            "benchmark",
            "load_results",
            "paper_experiment",
            "score_table",
        ],
        ".report": ["export", "write_report"],
    }
    _HOMES = {name: part for part, names in _PARTS.items() for name in names}
    _HOMES |= {"datasets": ".harness.datasets", "plots": ".report.plots"}
    __all__ = sorted(_HOMES)
    __getattr__, __dir__ = lazy_exports(__name__, _HOMES)
