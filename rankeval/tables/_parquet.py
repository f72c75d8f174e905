"""Parquet files."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa

from rankeval.exceptions import InputError
from rankeval.tables._numbers import decimal_marks
from rankeval.tables._options import ReadOptions
from rankeval.tables._raw import RawTable


def open_parquet(data: pa.Buffer, options: ReadOptions) -> RawTable:
    """Read the schema now, and only the needed columns later."""
    from pyarrow import parquet

    with _as_input_error():
        file = parquet.ParquetFile(pa.BufferReader(data))
        header = list(file.schema_arrow.names)
    options.check_width(len(header))

    def read(indices: Sequence[int], _numeric: Collection[int]) -> list[pa.ChunkedArray]:
        names = list(dict.fromkeys(header[index] for index in indices))
        with _as_input_error():
            options.check_unpacked(_unpacked_size(file.metadata, set(names)))
            table = file.read(columns=names)
            table.validate(full=True)
        # A name that is used twice selects both of its columns, in the file's order.
        find = table.schema.get_all_field_indices
        return [table.column(find(header[i])[header[:i].count(header[i])]) for i in indices]

    return RawTable(header, decimal_marks((), options), read, lambda row: f"row {row + 1}")


def _unpacked_size(metadata: "pa.parquet.FileMetaData", names: set[str]) -> int:
    stored = 0
    for number in range(metadata.num_row_groups):
        group = metadata.row_group(number)
        chunks = map(group.column, range(group.num_columns))
        stored += sum(c.total_uncompressed_size for c in chunks if c.path_in_schema in names)
    # Runs of one value take almost no room in the file, but eight bytes a row in memory.
    return max(stored, 8 * int(metadata.num_rows) * len(names))


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(
            f"The Parquet file is damaged or cut short ({str(error).strip()}). "
            "Copy or save it again."
        ) from None
