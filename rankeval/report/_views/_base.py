"""What every kind of result offers to the exports, the plots and the page."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import pandas as pd

from rankeval.report._layouts import Table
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
    def tables(self) -> Mapping[str, list[Table]]:
        """The tables that are shown unless one is asked for, by the names of `frames`."""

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
