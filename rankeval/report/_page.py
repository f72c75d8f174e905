"""`write_report`: a result as one HTML page that needs nothing else."""

import os
from typing import Any

import jinja2

from rankeval._utils import write_atomically
from rankeval.harness import GRAVE
from rankeval.report._cells import printable
from rankeval.report._figures import pictures
from rankeval.report._views import view_of


def write_report(
    result: Any, path: str | os.PathLike[str], *, confidence: float | None = None
) -> None:
    """Write the finding, the tables, the plots, the notes and how to rerun it, as one page.

    `result` and `confidence` are as for `export`. The page has no scripts and works offline.
    """
    view = view_of(result, confidence)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rankeval.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    cautions = [note for note in result.notes if any(words in note for words in GRAVE)]
    page = environment.get_template("page.html").render(
        title=view.title,
        findings=view.findings(),
        tables=[table for group in view.tables().values() for table in group],
        pictures=pictures(view),
        failures=view.failures(),
        notes=[note for note in dict.fromkeys(result.notes) if note not in cautions],
        cautions=cautions,
        command=result.command,
        settings={
            name: ", ".join(map(str, value)) if isinstance(value, list | tuple) else value
            for name, value in view.settings().items()
            if value not in (None, (), [])
        },
        versions=", ".join(f"{name} {version}" for name, version in view.versions().items()),
    )
    write_atomically(path, page.encode())
