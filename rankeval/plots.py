"""Pictures of scores and learners. Each function takes an optional `ax`, and returns it."""

from rankeval.report.plots import *  # noqa: F403
from rankeval.report.plots import __all__ as __all__
