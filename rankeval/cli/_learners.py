"""Learners named on the command line."""

import sys
from collections.abc import Iterable
from pathlib import Path


def allow_local_modules(specs: Iterable[str]) -> None:
    """Let `module:Class` find a module in the current folder. Workers inherit the path."""
    names = [spec.partition("(")[0].strip() for spec in specs]
    folder = str(Path.cwd())
    if folder not in sys.path and any(":" in n and not n.startswith("column:") for n in names):
        # Last, so that a stray file cannot stand in for an installed library.
        sys.path.append(folder)
