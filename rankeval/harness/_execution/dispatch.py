"""Hand tasks to joblib, here or on a cluster, and their outcomes to the caller as they arrive."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing

from joblib.parallel import BACKENDS, get_active_backend

from rankeval.exceptions import InputError
from rankeval.harness._execution.pool import Pool, Receiver, run_all
from rankeval.harness._execution.shared_data import pack
from rankeval.harness._planning.tasks import Task

# Any other backend may stand for other machines, so its work is never done here in its place.
_LOCAL = ("loky", "multiprocessing", "sequential", "threading")


def dispatch(
    tasks: Sequence[Task],
    objects: Mapping[str, object],
    receive: Receiver,
    jobs: int,
    threads: int,
    scheduler: object,
    compiling: Callable[[], None],
) -> None:
    """Run the tasks, and call ``receive(key, outcome)`` for each, in this thread.

    ``compiling`` is called, in any thread, when a child on this machine begins to compile.
    """
    needed = dict.fromkeys(key for task in tasks for key in task.needs)
    packed = {key: pack(objects[key]) for key in needed}
    backend = get_active_backend()[0]
    is_local = type(backend) in map(BACKENDS.get, _LOCAL)
    if scheduler is None and is_local:
        with closing(Pool(packed, threads, compiling)) as pool:
            # Threads suffice, since each only waits for its child process.
            run_all(pool.run, tasks, receive, n_jobs=min(jobs, len(tasks)), backend="threading")
        return
    try:
        from rankeval.harness._execution.cluster import Cluster
    except ImportError as error:
        raise InputError(
            "A run on a cluster, or under a joblib backend that is not local, needs Dask "
            f'({error}). From the source folder, run: pip install ".[dask]"'
        ) from error
    cluster = Cluster(scheduler) if is_local else Cluster.behind(backend, scheduler)
    cluster.run(tasks, packed, receive, threads)
