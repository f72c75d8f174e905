"""Learners and metrics named on the command line."""

import sys
from collections.abc import Iterable
from pathlib import Path


def allow_local_modules(*flags: Iterable[str] | None) -> None:
    """Let `module:name` find a module in the current folder. Workers inherit the path."""
    names = [spec.partition("(")[0].strip() for specs in flags for spec in specs or ()]
    folder = str(Path.cwd())
    if folder not in sys.path and any(":" in n and not n.startswith("column:") for n in names):
        # Last, so that a stray file cannot stand in for an installed library.
        sys.path.append(folder)
