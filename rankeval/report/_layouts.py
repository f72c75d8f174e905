"""Tables as aligned text, Markdown and LaTeX. A user's name stays text in each."""

import re
import textwrap
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd
from rich.cells import cell_len

from rankeval.report._formatting import ABSENT, group_name, is_missing, number, printable

_LATEX = {
    **{mark: f"\\{mark}" for mark in "#$%&_{}"},
    # After a row's \\, these would be read as its options.
    **{mark: f"{{{mark}}}" for mark in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r'\texttt{"}',
    "−": "$-$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "λ": r"$\lambda$",  # Unicode spells its name "lamda".
    "Λ": r"$\Lambda$",
    **{c: f"$\\{unicodedata.name(c).split()[-1].lower()}$" for c in "αβγδεζηθικμνξπρστυφχψω"},
    **{c: f"$\\{unicodedata.name(c).split()[-1].title()}$" for c in "ΓΔΘΞΠΣΦΨΩ"},
}


class Marked(str):
    """A number that stands out: in bold, or with a star in plain text."""


@dataclass(frozen=True)
class Table:
    """Text ready to read. The first `names` columns hold text, and the rest numbers."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    names: int = 1
    footnote: str = ""
    marked: str = ""  # what the `Marked` entries are
    has_summary: bool = False  # whether the last row sums up the others

    def remark(self, mark: str = "Bold") -> str:
        return f"{f'{mark} marks {self.marked}.' if self.marked else ''} {self.footnote}".strip()


def table_of(
    title: str, rows: Sequence[Mapping[str, str]], names: int, footnote: str, marked: str = ""
) -> Table:
    """A table from rows that map each heading to its entry."""
    entries = [list(row.values()) for row in rows]
    return Table(title, list(rows[0]), entries, names, footnote, marked)


def plain_table(title: str, frame: pd.DataFrame) -> Table:
    """Any frame as a table, for those that have no layout of their own."""

    def entry(value: object) -> str:
        if is_missing(value):
            return ABSENT
        return number(value) if isinstance(value, float) else group_name(value)

    is_text = [kind.kind not in "fiu" for kind in frame.dtypes]
    rows = [[entry(value) for value in row] for row in frame.itertuples(index=False)]
    return Table(title, list(frame.columns), rows, [*is_text, False].index(False))


def _aligned(table: Table, escape: Callable[[str], str], least: int = 0) -> list[list[str]]:
    """The header and the rows, padded to their columns' widths."""
    grid = [[escape(entry) for entry in row] for row in (table.header, *table.rows)]
    widths = [max(least, *map(cell_len, column)) for column in zip(*grid, strict=True)]

    def pad(place: int, entry: str) -> str:
        space = " " * (widths[place] - cell_len(entry))
        return entry + space if place < table.names else space + entry

    return [[pad(place, entry) for place, entry in enumerate(row)] for row in grid]


def text(table: Table) -> str:
    """Plain columns, never cut to the terminal's width: a shortened number is a wrong one."""
    header, *rows = _aligned(
        table, lambda entry: "*" * isinstance(entry, Marked) + printable(entry)
    )
    rule = ["-" * cell_len(entry) for entry in header]
    if table.has_summary:
        rows.insert(-1, rule)
    lines = ["  ".join(row).rstrip() for row in (header, rule, *rows)]
    footnote = textwrap.wrap(printable(table.remark("A star")), 100, break_on_hyphens=False)
    return "\n".join([printable(table.title), *lines, *footnote])


def _markdown_text(entry: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]<>|$&~#@]|:(?=//)|(?<=www)\.", r"\\\g<0>", printable(entry))
    return f"**{escaped}**" if isinstance(entry, Marked) else escaped


def markdown(table: Table) -> str:
    header, *rows = _aligned(table, _markdown_text, least=3)
    dashes = ["-" * (cell_len(entry) - 1) for entry in header]
    rule = [f":{line}" if at < table.names else f"{line}:" for at, line in enumerate(dashes)]
    body = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
    parts = [f"**{_markdown_text(table.title).strip()}**", body, _markdown_text(table.remark())]
    return "\n\n".join(filter(None, parts))


def _latex_text(entry: str) -> str:
    escaped = "".join(_LATEX.get(letter, letter) for letter in printable(entry))
    return re.sub("-(?=-)", "-{}", escaped)


def latex(table: Table) -> str:
    """A booktabs `tabular`, with its title and footnote as comments for the author's caption."""

    def numeric(entry: str) -> str:
        signed = _latex_text(re.sub(r"(?<!\S)-(?=\d)", "−", entry))
        return rf"\textbf{{{signed}}}" if isinstance(entry, Marked) else signed

    def line(row: Sequence[str]) -> str:
        entries = [*map(_latex_text, row[: table.names]), *map(numeric, row[table.names :])]
        return " & ".join(entries) + r" \\"

    body = list(map(line, table.rows))
    if table.has_summary:
        body.insert(-1, r"\midrule")
    columns = "l" * table.names + "r" * (len(table.header) - table.names)
    # TeX reads ^^M as a line's end, even in a comment.
    comments = [
        f"% {printable(remark).replace('^^', '^ ^')}"
        for remark in (table.title, table.remark())
        if remark
    ]
    top = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", line(table.header), r"\midrule"]
    return "\n".join([*comments, *top, *body, r"\bottomrule", r"\end{tabular}"])
