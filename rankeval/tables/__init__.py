"""Users' files into typed data frames."""

from rankeval.tables._categories import as_categories as as_categories, as_read as as_read
from rankeval.tables._cells.dates import DATE_ORDER as DATE_ORDER
from rankeval.tables._cells.series import column_kinds as column_kinds
from rankeval.tables._features import choose_features as choose_features
from rankeval.tables._formats.source import Source as Source
from rankeval.tables._labels import label_of as label_of, relation_column as relation_column
from rankeval.tables._load import LoadedTable as LoadedTable, load_table as load_table
from rankeval.tables._names import (
    find_column as find_column,
    is_known as is_known,
    matches as matches,
    select_columns as select_columns,
)
from rankeval.tables._options import ReadOptions as ReadOptions
from rankeval.tables._read import read_table as read_table
from rankeval.tables._rows import drop_missing as drop_missing
