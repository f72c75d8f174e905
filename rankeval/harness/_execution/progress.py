"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from rich import progress as bars
from rich.console import Console

_SECONDS_BETWEEN_LINES = 30


class Progress:
    """The count of finished fits."""

    def __init__(self, total: int, console: Console) -> None:
        self.is_live = console.is_interactive or console.is_jupyter
        self.bar = bars.Progress(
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
        self._row, self._total = self.bar.add_task("", total=total), total
        self._done, self._failed, self._last_line = 0, 0, time.monotonic()
        self._has_told = False

    def advance(self, ok: bool) -> None:
        self._done, self._failed = self._done + 1, self._failed + (not ok)
        failed = f"{self._failed} failed" if self._failed else ""
        self.bar.update(self._row, completed=self._done, description=failed)
        if not self.is_live and time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            line = f"{self._done} of {self._total} fits done"
            self.bar.console.print(f"{line}, {failed}" if failed else line)

    def compiling(self) -> None:
        """Explain, once, why the bar stands still."""
        if self.is_live and not self._has_told:
            self._has_told = True
            self.bar.console.print("Compiling the learners' code, which is kept for later runs.")


@contextmanager
def show_progress(total: int, reused: int, shown: bool) -> Iterator[Progress]:
    console = Console(stderr=True, quiet=not shown, markup=False, highlight=False, soft_wrap=True)
    if reused:
        console.print(f"Reused {reused} results from the store; {total} to run.")
    progress = Progress(total, console)
    with progress.bar if shown and progress.is_live and total else nullcontext():
        yield progress
