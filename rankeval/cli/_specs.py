"""Learners and metrics named on the command line."""

import sys
from collections.abc import Iterable
from pathlib import Path


def allow_local_modules(*flags: Iterable[str] | None, folder: Path = Path()) -> None:
    """Let `module:name` find a module in a folder, if one of these specs is of that form."""
    names = [spec.partition("(")[0].strip() for specs in flags for spec in specs or ()]
    if any(":" in name and not name.startswith("column:") for name in names):
        allow_this_folder(folder)


def allow_this_folder(folder: Path = Path()) -> None:
    """Let modules be imported from a folder, the current one by default. Workers inherit it."""
    if (place := str(folder.resolve())) not in sys.path:
        # Last, so that a stray file cannot stand in for an installed library.
        sys.path.append(place)
