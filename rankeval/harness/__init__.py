"""Benchmarks: learners × data sets × splits, run in isolation, stored and summarised."""

from typing import TYPE_CHECKING

from rankeval._lazy import lazy_exports

if TYPE_CHECKING:
    from rankeval.harness._across import AcrossDatasets
    from rankeval.harness._benchmark import benchmark
    from rankeval.harness._column import Column
    from rankeval.harness._dataset import Dataset
    from rankeval.harness._paper import PaperResult, paper_experiment
    from rankeval.harness._results import BenchmarkResult, load_results
    from rankeval.harness._scoring import score_table
    from rankeval.harness._scoring_result import ScoreResult

__all__ = [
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
]

__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "AcrossDatasets": "rankeval.harness._across",
        "BenchmarkResult": "rankeval.harness._results",
        "Column": "rankeval.harness._column",
        "Dataset": "rankeval.harness._dataset",
        "PaperResult": "rankeval.harness._paper",
        "ScoreResult": "rankeval.harness._scoring_result",
        "paper_experiment": "rankeval.harness._paper",
        "score_table": "rankeval.harness._scoring",
        "benchmark": "rankeval.harness._benchmark",
        "load_results": "rankeval.harness._results",
    },
)
