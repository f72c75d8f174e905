import io

import pytest

from rankeval.tables._load import load_table
from rankeval.tables._options import ReadOptions


@pytest.fixture
def load():
    """Load text, bytes or a frame; keywords are sorted into options and roles."""

    def load(content, **keywords):
        fields = ReadOptions.__dataclass_fields__
        options = ReadOptions(**{k: v for k, v in keywords.items() if k in fields})
        roles = {k: v for k, v in keywords.items() if k not in fields} or {"rest": True}
        if not isinstance(content, str | bytes):
            return load_table(content, options, **roles)
        data = content.encode() if isinstance(content, str) else content
        return load_table(io.BytesIO(data), options, **roles)

    return load


@pytest.fixture
def column(load):
    """Load cells as the column "v" of a comma-separated file; the first is on line 2."""

    def column(cells, **keywords):
        rows = "".join(f'r{number},"{cell}"\n' for number, cell in enumerate(cells))
        return load("row,v\n" + rows, **keywords).frame["v"]

    return column
