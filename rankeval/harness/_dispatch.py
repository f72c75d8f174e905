"""Hand tasks to joblib, here or on a cluster, and their outcomes to the caller as they arrive."""

import sys
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend

from rankeval.exceptions import InputError
from rankeval.harness._fit import Task
from rankeval.harness._isolation import Pool
from rankeval.harness._records import Outcome
from rankeval.harness._shelf import pack

Receiver = Callable[[str, Outcome], None]


def dispatch(
    tasks: Sequence[Task],
    objects: Mapping[str, Any],
    receive: Receiver,
    jobs: int,
    threads: int,
    scheduler: Any,
) -> None:
    """Run the tasks, and call ``receive(key, outcome)`` for each, in this thread."""
    needed = dict.fromkeys(key for task in tasks for key in task.needs)
    packed = {key: pack(objects[key]) for key in needed}
    active = get_active_backend()[0]
    on_dask = "joblib._dask" in sys.modules and hasattr(active, "client")
    if scheduler is not None or on_dask:
        try:
            from rankeval.harness._cluster import run_on_cluster
        except ImportError as error:
            raise InputError(
                'scheduler needs Dask. From the source folder, run: pip install ".[dask]"'
            ) from error
        run_on_cluster(tasks, packed, receive, threads, scheduler, active if on_dask else None)
        return
    pool = Pool(packed, threads)
    try:
        # Threads suffice, since each only waits for its child process.
        parallel = Parallel(
            min(jobs, len(tasks)),
            backend="threading",
            return_as="generator_unordered",
            batch_size=1,
        )
        drain(parallel, (delayed(_run)(pool, task) for task in tasks), receive)
    finally:
        pool.close()


def _run(pool: Pool, task: Task) -> tuple[str, Outcome]:
    return task.key, pool.run(task)


def drain(parallel: Any, calls: Iterable[Any], receive: Callable[[str, Any], None]) -> None:
    """Pass on each result. If that raises, cancel the rest quietly."""
    results = parallel(calls)
    try:
        for key, outcome in results:
            receive(key, outcome)
    finally:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", r"\d+ tasks")
            results.close()
