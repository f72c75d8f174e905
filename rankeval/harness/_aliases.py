"""Names of other parts that programs may have imported from `rankeval.harness`."""

from rankeval.inference import AcrossDatasets as AcrossDatasets
from rankeval.scoring import ScoreResult as ScoreResult, score_table as score_table
