"""The view that suits a result."""

from typing import Any

from rankeval.exceptions import InputError
from rankeval.report._score_view import ScoreView
from rankeval.report._view import View
from rankeval.scoring import ScoreResult


def view_of(result: Any, confidence: float | None = None) -> View:
    if isinstance(result, ScoreResult):
        if confidence not in (None, result.settings["confidence"]):
            raise InputError(
                f"confidence={confidence!r} differs from that of this result's intervals, "
                f"{result.settings['confidence']!r}. Pass it to score_table."
            )
        return ScoreView(result)

    # These bring in scikit-learn and SciPy, which scoring a table does without.
    from rankeval.harness import BenchmarkResult, PaperResult
    from rankeval.report._bench_view import BenchView
    from rankeval.report._paper_view import PaperView

    level = 0.95 if confidence is None else confidence
    if isinstance(result, PaperResult):
        return PaperView(result, level)
    if isinstance(result, BenchmarkResult):
        return BenchView(result, level)
    raise InputError(
        "result must come from score_table, benchmark, load_results or paper_experiment; "
        f"got {type(result).__name__}."
    )
