"""`write_report`: a result as one HTML page that needs nothing else."""

import base64
import io
import os
import platform
import threading
import warnings
from importlib.metadata import version

import jinja2
from matplotlib import style
from matplotlib.figure import Figure

from rankeval._utils import write_atomically
from rankeval._version import __version__
from rankeval.exceptions import TIED_LABELS, UNDEFINED, Severity, collecting, for_command
from rankeval.report._formatting import printable
from rankeval.report._layouts import Marked
from rankeval.report._views import Picture, Result, view_of

# The page ignores the caller's style. Text stays text, so that the browser's fonts serve.
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "rankeval"}
# matplotlib's style and the warning filters belong to the process, so threads take turns.
_DRAWING = threading.Lock()


def write_report(
    result: Result, path: str | os.PathLike[str], *, confidence: float | None = None
) -> None:
    """Write the finding, the tables, the plots, the notes and how to rerun it, as one page.

    The page is one HTML file with no scripts, and works offline.

    Parameters
    ----------
    result : ScoreResult, BenchmarkResult or PaperResult
        From `score_table`, `benchmark`, `load_results` or `paper_experiment`.
    path : str or path
        The file to write. It is replaced in one step.
    confidence : float, optional
        The level of the learners' intervals, by default 0.95. Scores keep the level that was
        given to `score_table`, and any other is refused.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import rankeval as rk
    >>> X, y = rk.datasets.diabetes()
    >>> result = rk.score_table(X.assign(y=y), "y", "bmi")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     page = pathlib.Path(folder, "scores.html")
    ...     rk.write_report(result, page)
    ...     "IROC curves" in page.read_text(encoding="utf-8")
    True
    """
    view = view_of(result, confidence)
    libraries = {name: version(name) for name in ("numpy", "pandas", "numba")}
    present = {"python": platform.python_version(), "rankeval": __version__, **libraries}
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rankeval.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["marked"] = lambda entry: isinstance(entry, Marked)
    # A command's page names flags, as its terminal did.
    notes = {for_command(note) if result.command else note: note for note in result.notes}
    cautions = [
        text for text, note in notes.items() if getattr(note, "severity", None) is Severity.GRAVE
    ]
    page = environment.get_template("page.html").render(
        title=view.title,
        findings=view.findings(),
        tables=view.main_tables(on_page=True),
        pictures=[_drawn(picture) for picture in view.pictures()],
        failures=view.failures(),
        notes=[text for text in notes if text not in cautions],
        cautions=cautions,
        command=result.command,
        settings={
            name: ", ".join(map(str, value)) if isinstance(value, list | tuple) else value
            for name, value in view.settings().items()
            if value not in (None, (), [])
        },
        versions=", ".join(map(" ".join, (view.versions or present).items())),
    )
    write_atomically(path, page.encode())


def _drawn(picture: Picture) -> dict[str, object]:
    """The template's fields. The image grows around the axes to hold the names."""
    svg = io.BytesIO()
    with _DRAWING, style.context(["default", _STYLE]), warnings.catch_warnings():
        # matplotlib warns its caller of letters that its own font lacks.
        warnings.filterwarnings("ignore", category=UserWarning, module=__package__)
        figure = Figure(figsize=picture.size)
        with collecting() as notes:
            picture.draw(ax=figure.add_axes((0, 0, 1, 1)))
        box = figure.get_tightbbox().padded(0.15)
        figure.savefig(svg, format="svg", dpi=150, bbox_inches=box, metadata={"Date": None})
    # The result's own notes tell of ties and undefined values.
    remarks = [note for note in notes if note.code not in (TIED_LABELS, UNDEFINED)]
    return {
        "title": picture.title,
        "caption": " ".join([picture.caption, *dict.fromkeys(remarks)]),
        "source": "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode(),
        "rows": max(1, round(box.height / 5.5)),  # Others stand beside a tall one.
        "width": round(box.width * 104),
    }
