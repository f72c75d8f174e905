"""What every kind of result offers to the exports, the plots and the page."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import pandas as pd

from rankeval.report._layouts import Table, plain_table
from rankeval.report._standing import Standing

SQUARE, WIDE = (3.8, 3.8), (4.8, 2.7)


@dataclass(frozen=True)
class Picture:
    """A plot on the page. `draw` is called with `ax=`, which has this `size` in inches."""

    draw: Callable[..., object]
    size: tuple[float, float]
    title: str
    caption: str


class View(ABC):
    """A result, at one level of confidence. `view_of` picks the subclass."""

    title: str
    # Of Python and the libraries, if the result recorded them.
    versions: Mapping[str, str] | None = None

    @abstractmethod
    def frames(self) -> Mapping[str, Callable[[], pd.DataFrame]]:
        """The tables that can be exported, by name, at full precision."""

    @abstractmethod
    def main_tables(self, *, on_page: bool = False) -> list[Table]:
        """The tables that readers are shown unless they ask for one."""

    def table(self, name: str) -> list[Table]:
        """One of `frames`, for readers."""
        return [plain_table(name.capitalize(), self.frames()[name]())]

    @abstractmethod
    def group_values(self, dataset: str | None, metric: str) -> pd.DataFrame:
        """The `value` of each `name` in each `group`; empty without groups."""

    @abstractmethod
    def standing(self, dataset: str | None = None, metric: str | None = None) -> Standing:
        """The scores or learners of one data set, in order of one metric (by default the first)."""

    @abstractmethod
    def findings(self) -> list[str]:
        """Who leads, by how much, and whether the data can tell. The main sentence is first."""

    @abstractmethod
    def pictures(self) -> Iterator[Picture]:
        """The page's plots, in order."""

    @abstractmethod
    def settings(self) -> Mapping[str, object]:
        """What someone needs to know to get the same numbers."""

    def failures(self) -> Table | None:
        return None
