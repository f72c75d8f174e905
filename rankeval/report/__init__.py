"""Results for readers: text tables, exports, plots and the HTML page."""

from typing import TYPE_CHECKING

from rankeval._lazy import lazy_exports

if TYPE_CHECKING:
    from rankeval.report._export import export
    from rankeval.report._page import write_report

__all__ = ["export", "write_report"]

__getattr__, __dir__ = lazy_exports(
    __name__, {"export": "._export", "write_report": "._page", "plots": ".plots"}
)
