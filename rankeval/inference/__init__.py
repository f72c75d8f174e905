"""Standard errors, intervals, tests and per-group results."""

from rankeval.inference._bands import Band, iroc_band, roc_band
from rankeval.inference._compare import Comparison, compare, compare_all
from rankeval.inference._estimate import Estimate, estimate
from rankeval.inference._groups import GroupResult, by_group

__all__ = [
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
]
