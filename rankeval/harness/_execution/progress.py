"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

_SECONDS_BETWEEN_LINES = 30


@contextmanager
def show_progress(total: int, reused: int, shown: bool) -> Iterator[Callable[[bool], None]]:
    """Yield a function to call for each finished fit, with whether it succeeded."""
    console = Console(stderr=True, quiet=not shown, markup=False, highlight=False, soft_wrap=True)
    live = console.is_interactive or console.is_jupyter
    if reused:
        console.print(f"Reused {reused} results from the store; {total} to run.")
    bar = bars.Progress(
        bars.TextColumn("Fitting"),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        bars.TimeRemainingColumn(),
        bars.TextColumn("{task.description}", style="red"),
        console=console,
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
    )
    row = bar.add_task("", total=total)
    done, failed, last_line = 0, 0, time.monotonic()

    def advance(ok: bool) -> None:
        nonlocal done, failed, last_line
        done, failed = done + 1, failed + (not ok)
        bar.update(row, completed=done, description=f"{failed} failed" if failed else "")
        if not live and time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            console.print(f"{done} of {total} fits done" + f", {failed} failed" * bool(failed))

    if shown and live and total:
        with bar:
            yield advance
    else:
        yield advance
