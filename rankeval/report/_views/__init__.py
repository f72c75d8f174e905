"""A view for each kind of result: its tables, its findings and its pictures."""

from typing import TypeAlias

from rankeval import harness
from rankeval.exceptions import InputError
from rankeval.report._views._base import Picture as Picture, View
from rankeval.report._views._benchmark import BenchmarkView
from rankeval.report._views._paper import PaperView
from rankeval.report._views._scores import ScoreView
from rankeval.scoring import ScoreResult

# The harness's names load scikit-learn when first used, and scoring a table does without it.
Result: TypeAlias = "ScoreResult | harness.BenchmarkResult | harness.PaperResult"


def view_of(result: Result, confidence: float | None = None) -> View:
    if isinstance(result, ScoreResult):
        if confidence not in (None, result.settings["confidence"]):
            raise InputError(
                f"confidence={confidence!r} differs from that of this result's intervals, "
                f"{result.settings['confidence']!r}. Pass it to score_table."
            )
        return ScoreView(result)
    level = 0.95 if confidence is None else confidence
    if isinstance(result, harness.PaperResult):
        return PaperView(result, level)
    if isinstance(result, harness.BenchmarkResult):
        return BenchmarkView(result, result.estimates(confidence=level), level)
    raise InputError(
        "result must come from score_table, benchmark, load_results or paper_experiment; "
        f"got {type(result).__name__}."
    )
