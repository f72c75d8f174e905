"""The `rankeval` command: arguments in, one library call, output.

Each command imports the library when it runs, so that `--help` and `score` load no more than
they need.
"""

from rankeval.cli._app import main

__all__ = ["main"]
