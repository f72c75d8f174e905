"""A table of labels and scores into a leaderboard. Nothing is fitted."""

from rankeval.scoring._columns import (
    check_scale as check_scale,
    direction_notes as direction_notes,
    label_column as label_column,
    reversed_columns as reversed_columns,
    weight_notes as weight_notes,
)
from rankeval.scoring._result import ScoreResult as ScoreResult
from rankeval.scoring._score_table import score_table as score_table
