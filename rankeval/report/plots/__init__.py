"""Pictures of scores and learners. Each function takes an optional `ax`, and returns it."""

from rankeval.report.plots._curves import auc_profile, iroc, level_rocs, roc
from rankeval.report.plots._groups import group_values
from rankeval.report.plots._paper import paper_scores
from rankeval.report.plots._ranks import critical_difference
from rankeval.report.plots._standings import accuracy_against_time, intervals

__all__ = [
    "accuracy_against_time",
    "auc_profile",
    "critical_difference",
    "group_values",
    "intervals",
    "iroc",
    "level_rocs",
    "paper_scores",
    "roc",
]
