"""Last stage: turn the results of single folds into tables, tests and notes."""
