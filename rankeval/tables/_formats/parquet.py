"""Parquet files."""

from collections.abc import Collection, Sequence
from itertools import islice

import pyarrow as pa

from rankeval.tables._cells.arrays import Cells
from rankeval.tables._cells.numbers import decimal_marks
from rankeval.tables._formats.layout import SAMPLE_ROWS
from rankeval.tables._formats.raw import RawTable
from rankeval.tables._formats.source import refusing_damage
from rankeval.tables._options import ReadOptions

_ERRORS = (pa.ArrowException, OSError, UnicodeError)


def open_parquet(data: pa.NativeFile, options: ReadOptions) -> RawTable:
    """Read the schema now, and only the needed columns later."""
    from pyarrow import parquet

    with refusing_damage("Parquet", *_ERRORS):
        file = parquet.ParquetFile(data, pre_buffer=False)
        schema = file.schema_arrow
    header = list(schema.names)
    options.check_width(len(header))

    def read(indices: Sequence[int], _numeric: Collection[int]) -> list[Cells]:
        names = list(dict.fromkeys(header[index] for index in indices))
        with refusing_damage("Parquet", *_ERRORS):
            options.check_unpacked(_unpacked_size(file.metadata, set(names)))
            table = file.read(columns=names)
            table.validate(full=True)
        # A name that is used twice selects both of its columns, in the file's order.
        find = table.schema.get_all_field_indices
        return [table.column(find(header[i])[header[:i].count(header[i])]) for i in indices]

    def sample(index: int) -> list[object]:
        if "string" not in str(schema.field(index).type):
            return []
        with refusing_damage("Parquet", *_ERRORS):
            batches = islice(file.iter_batches(SAMPLE_ROWS, columns=[header[index]]), 1)
            return [cell for batch in batches for cell in batch.column(0).tolist()]

    return RawTable(header, decimal_marks((), options), read, lambda row: f"row {row + 1}", sample)


def _unpacked_size(metadata: "pa.parquet.FileMetaData", names: set[str]) -> int:
    stored = 0
    for number in range(metadata.num_row_groups):
        group = metadata.row_group(number)
        chunks = map(group.column, range(group.num_columns))
        stored += sum(c.total_uncompressed_size for c in chunks if c.path_in_schema in names)
    # Runs of one value take almost no room in the file, but eight bytes a row in memory.
    return max(stored, 8 * int(metadata.num_rows) * len(names))
