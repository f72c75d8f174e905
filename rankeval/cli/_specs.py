"""Learners and metrics named on the command line."""

import sys
from collections.abc import Iterable
from pathlib import Path

from rankeval._utils import imports_code


def allow_local_modules(*flags: Iterable[str] | None, folder: Path = Path()) -> None:
    """Let `module:name` find a module in a folder, if one of these specs is of that form."""
    if any(imports_code(spec) for specs in flags for spec in specs or ()):
        allow_this_folder(folder)


def allow_this_folder(folder: Path = Path()) -> None:
    """Let modules be imported from a folder, the current one by default. Workers inherit it."""
    if (place := str(folder.resolve())) not in sys.path:
        # Last, so that a stray file cannot stand in for an installed library.
        sys.path.append(place)
