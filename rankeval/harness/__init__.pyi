from . import datasets as datasets
from ._aliases import (
    AcrossDatasets as AcrossDatasets,
    ScoreResult as ScoreResult,
    score_table as score_table,
)
from ._assemble import load_results as load_results
from ._benchmark import benchmark as benchmark
from ._column import Column as Column
from ._dataset import Dataset as Dataset
from ._entries import OPENML as OPENML, notes_of as notes_of, open_entry as open_entry
from ._fit_dataset import Fitted as Fitted, fit_dataset as fit_dataset
from ._paper import (
    METRICS as METRICS,
    TEST_ROWS as TEST_ROWS,
    TRAIN_ROWS as TRAIN_ROWS,
    WHY_TAU_DIFFERS as WHY_TAU_DIFFERS,
    PaperResult as PaperResult,
    paper_experiment as paper_experiment,
)
from ._planning.data import named_datasets as named_datasets
from ._planning.learners import (
    DEFAULT_LEARNERS as DEFAULT_LEARNERS,
    default_learners as default_learners,
)
from ._records import MetricInfo as MetricInfo
from ._results import BenchmarkResult as BenchmarkResult
from ._suite import load_suite as load_suite
