"""Timing side by side: the contenders take turns, and each is judged by its median."""

import statistics
import subprocess
import sys
import time


def medians(calls, rounds=9, repeats=1, warm=True):
    """Median seconds for one call of each."""
    if warm:
        for call in calls.values():
            call()
    seconds = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            start = time.perf_counter()
            for _ in range(repeats):
                call()
            seconds[name].append((time.perf_counter() - start) / repeats)
    return {name: statistics.median(values) for name, values in seconds.items()}


def process(*arguments, env=None):
    """A call that runs Python anew. `env` is a function, so that each run can have its own."""
    return lambda: subprocess.run(
        [sys.executable, *arguments], check=True, capture_output=True, env=env and env()
    )


def show(seconds):
    for unit, scale in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= scale or unit == "µs":
            return f"{seconds / scale:.3g} {unit}"
    raise AssertionError


def verdict(work, figure, *, least=None, most=None, detail=""):
    met = figure >= least if most is None else figure <= most
    target = f"≥ {least:.3g}" if most is None else f"≤ {most:.3g}"
    print(
        f"{'met   ' if met else 'MISSED'} {work}: {figure:.3g} (target {target}) {detail}",
        flush=True,
    )


def faster(work, seconds, ours, peers, least):
    """Report how many times faster we are than the fastest peer."""
    detail = ", ".join(f"{name} {show(seconds[name])}" for name in (ours, *peers))
    ratio = min(seconds[peer] for peer in peers) / seconds[ours]
    verdict(f"{work}, times faster", ratio, least=least, detail=f"[{detail}]")
