"""Benchmarks: learners × data sets × splits, run in isolation, stored and summarised."""

from typing import TYPE_CHECKING

from rankeval._lazy import lazy_exports

if TYPE_CHECKING:
    from rankeval.harness._across import AcrossDatasets
    from rankeval.harness._benchmark import benchmark
    from rankeval.harness._column import Column
    from rankeval.harness._dataset import Dataset
    from rankeval.harness._results import BenchmarkResult, load_results

__all__ = ["AcrossDatasets", "BenchmarkResult", "Column", "Dataset", "benchmark", "load_results"]

__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "AcrossDatasets": "rankeval.harness._across",
        "BenchmarkResult": "rankeval.harness._results",
        "Column": "rankeval.harness._column",
        "Dataset": "rankeval.harness._dataset",
        "benchmark": "rankeval.harness._benchmark",
        "load_results": "rankeval.harness._results",
    },
)
