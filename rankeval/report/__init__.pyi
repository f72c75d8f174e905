from . import plots as plots
from ._cells import printable as printable
from ._export import export as export
from ._layouts import text as text
from ._page import write_report as write_report
from ._view import Table as Table
