"""What every kind of result offers to the exports and the page."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from rankeval.report import _cells as cells


@dataclass(frozen=True)
class Table:
    """Cells ready to read. The first `names` columns hold text, and the rest numbers."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    names: int = 1
    footnote: str = ""


class View(ABC):
    """A result, at one level of confidence."""

    title: str
    confidence: float
    result: Any

    @property
    def interval_heading(self) -> str:
        return f"{cells.percent(self.confidence)} interval"

    @abstractmethod
    def frames(self) -> Mapping[str, Callable[[], pd.DataFrame]]:
        """The tables that can be exported, by name, at full precision."""

    @abstractmethod
    def tables(self) -> Mapping[str, list[Table]]:
        """The tables that are shown unless one is asked for, by the names of `frames`."""

    @abstractmethod
    def findings(self) -> list[str]:
        """Who leads, by how much, and whether the data can tell. The main sentence is first."""

    @abstractmethod
    def settings(self) -> Mapping[str, Any]:
        """What someone needs to know to get the same numbers."""

    def failures(self) -> Table | None:
        return None

    def versions(self) -> Mapping[str, str]:
        import platform
        from importlib.metadata import version

        from rankeval._version import __version__

        libraries = {name: version(name) for name in ("numpy", "pandas", "numba")}
        return {"python": platform.python_version(), "rankeval": __version__, **libraries}


def plain_table(title: str, frame: pd.DataFrame) -> Table:
    """Any frame as a table, for those that have no layout of their own."""

    def cell(value: Any) -> str:
        if pd.isna(value) is True:
            return cells.ABSENT
        return cells.number(value) if isinstance(value, float) else cells.group_name(value)

    is_text = [kind.kind not in "fiu" for kind in frame.dtypes]
    rows = [[cell(value) for value in row] for row in frame.itertuples(index=False)]
    return Table(title, list(frame.columns), rows, [*is_text, False].index(False))
