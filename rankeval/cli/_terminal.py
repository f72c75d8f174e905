"""Standard error and the exit status: notes, errors, Ctrl-C and closed pipes."""

import io
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

import typer

from rankeval.exceptions import InputError, RankevalWarning, for_command

TASK_FAILED, BAD_INPUT = 1, 2
# What a shell reports for a program that SIGINT or SIGPIPE ended.
_INTERRUPTED, _PIPE_CLOSED = 130, 141

NotePrinter = Callable[[Iterable[object]], None]


def worded(message: object) -> str:
    """A note, a warning or an error on one line, with flags in place of Python's keywords."""
    return " ".join(str(for_command(message)).splitlines())


def tell(message: str) -> None:
    """One line on standard error. If nobody is reading it, the results still matter."""
    from rankeval.report import printable

    if sys.stderr is not None:
        with suppress(BrokenPipeError):
            print(printable(message), file=sys.stderr, flush=True)


def show(text: str) -> None:
    """Results, on standard output."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        print(text, end="", flush=True)
    except OSError:
        # Python flushes again at exit, and would print the same error there.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


@contextmanager
def guarded() -> Iterator[NotePrinter]:
    """Turn warnings into notes and errors into a line and a status. Yields a printer of notes."""
    told: set[str] = set()

    def note(messages: Iterable[object]) -> None:
        for text in map(worded, messages):
            if text not in told:
                told.add(text)
                tell(f"Note: {text}")

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", RankevalWarning)
            warnings.showwarning = lambda message, *_, **__: note([message])
            try:
                yield note
            except InputError as error:
                _refuse(worded(error))
    except KeyboardInterrupt:
        if sys.stderr is not None:
            # Not through tell, whose imports may be what was interrupted.
            print("Interrupted.", file=sys.stderr)
        raise typer.Exit(_INTERRUPTED) from None
    except BrokenPipeError:
        raise typer.Exit(_PIPE_CLOSED) from None
    except MemoryError:
        _refuse("There is not enough memory for this. Use fewer rows, columns or jobs.")
    except OSError as error:
        _refuse(f"{error.filename}: {error.strerror}." if error.filename else str(error))


def _refuse(message: str) -> NoReturn:
    tell(f"Error: {message}")
    raise typer.Exit(BAD_INPUT)
