"""The sparse text format of LETOR, SVMlight and LIBSVM, as scikit-learn reads it."""

import io
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa

from rankeval.exceptions import InputError
from rankeval.tables._cells.arrays import Cells
from rankeval.tables._cells.column import DecimalMarks
from rankeval.tables._formats.raw import RawTable
from rankeval.tables._options import ReadOptions


def open_svmlight(text: bytes, options: ReadOptions, expected: Sequence[str]) -> RawTable:
    """The columns are label, qid and each feature's number. An absent feature is 0.

    The `expected` features are columns even if no line has them.
    """
    from sklearn.datasets import load_svmlight_file

    try:
        matrix, labels, queries = load_svmlight_file(
            io.BytesIO(text), zero_based=True, query_id=True
        )
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"The file starts in the LETOR format, but cannot be read so ({error}). "
            "Write each line as in '1 qid:7 1:0.4 2:1'."
        ) from None
    if len(queries) not in (0, len(labels)):
        raise InputError("Only some lines of the file have a qid. Give one to all or to none.")
    known = [int(name) for name in expected if name.isdecimal()]
    options.check_width(width := max(matrix.shape[1], max(known, default=0) + 1))
    matrix.resize(len(labels), width)
    matrix = matrix.tocsc()
    named = {"label": labels, "qid": queries} if len(queries) else {"label": labels}
    numbers = range(0 if matrix[:, [0]].nnz or 0 in known else 1, width)
    header = [*named, *map(str, numbers)]

    def read(indices: Sequence[int], _numeric: Collection[int]) -> list[Cells]:
        options.check_unpacked(8 * len(labels) * len(indices))
        names = (header[index] for index in indices)
        columns = (named[n] if n in named else matrix[:, [int(n)]].toarray() for n in names)
        return [pa.chunked_array([np.ravel(values)]) for values in columns]

    return RawTable(header, DecimalMarks(), read, lambda row: f"row {row + 1}", lambda _: ())
