"""Running tasks through joblib's Dask backend, and surviving the loss of its workers.

The data travels in a worker plugin, which the scheduler hands once to each worker, present or
future. Scattered data would be lost with the last worker that held it.
"""

import asyncio
import pickle
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from distributed import Client, KilledWorker, SchedulerPlugin, WorkerPlugin, get_worker
from joblib import Parallel, delayed
from joblib._dask import DaskDistributedBackend

from rankeval.exceptions import InputError
from rankeval.harness._dispatch import Receiver, drain
from rankeval.harness._fit import Task
from rankeval.harness._isolation import Pool, PoolClosedError
from rankeval.harness._records import Outcome

_CONNECT_SECONDS = 5
_WORKERLESS_SECONDS = 60
# Older versions of joblib have the second name.
_SUBMIT = vars(DaskDistributedBackend).get("submit") or DaskDistributedBackend.apply_async
_RESUME = "With a store, the same command resumes the run."


def run_on_cluster(
    tasks: Sequence[Task],
    packed: Mapping[str, Sequence[Any]],
    receive: Receiver,
    threads: int,
    scheduler: Any,
    configured: Any,
) -> None:
    """Run on ``scheduler`` (an address or a client), or else on joblib's ``configured`` backend."""
    name = f"rankeval-{uuid.uuid4().hex}"
    options = configured.submit_kwargs if configured else {}
    patience = max(_WORKERLESS_SECONDS, (configured and configured.wait_for_workers_timeout) or 0)
    with ExitStack() as stack:
        client = configured.client if scheduler is None else scheduler
        if not isinstance(client, Client):
            client = stack.enter_context(_connect(client))
        stack.enter_context(_installed(client, name, _Runner(packed, threads)))

        def attempt(batch: Sequence[Task], on_loss: Callable[[str], None]) -> None:
            backend = _Backend(client=client, **options)
            parallel = Parallel(
                -1, backend, return_as="generator_unordered", batch_size=1, pre_dispatch="3*n_jobs"
            )
            # As bytes, since joblib scatters any larger argument that it can refer to weakly.
            calls = (delayed(_run)(task.key, name, pickle.dumps(task)) for task in batch)
            with backend.watched(patience):
                drain(parallel, calls, lambda key, got: receive(key, got) if got else on_loss(key))

        # Dask blames every task that a dying worker held, so each suspect is tried again alone.
        suspects: set[str] = set()
        attempt(tasks, suspects.add)
        guilty = Outcome("failed", "Every Dask worker that ran this fit died.")
        for task in tasks:
            if task.key in suspects:
                attempt([task], lambda key: receive(key, guilty))


def _connect(address: Any) -> Any:
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r} ({error}). Start one with "
            "`dask scheduler`, and give the address that it prints."
        ) from error


@contextmanager
def _installed(client: Any, name: str, runner: "_Runner") -> Iterator[None]:
    try:
        try:
            client.register_plugin(_Janitor(name, client.id), name=name)
            client.register_plugin(runner, name=name)
        except (ImportError, AttributeError) as error:
            raise InputError(
                f"The cluster cannot load rankeval ({error}). Install the same packages for the "
                "scheduler and every worker as here."
            ) from error
        yield
    finally:
        if client.status == "running":
            # A worker or the scheduler may be going down, and that must not hide the results.
            for remove in (client.unregister_worker_plugin, client.unregister_scheduler_plugin):
                with suppress(Exception):
                    remove(name)


class _Runner(WorkerPlugin):
    """A run's data and child processes on one worker."""

    def __init__(self, packed: Mapping[str, Sequence[Any]], threads: int) -> None:
        self._packed = {key: [bytes(part) for part in parts] for key, parts in packed.items()}
        self._threads = threads

    async def setup(self, worker: Any) -> None:
        self.pool = Pool(self._packed, self._threads)
        self._packed = {}

    def teardown(self, worker: Any) -> None:
        self.pool.close()


class _Janitor(SchedulerPlugin):
    """Clears a run from the workers if its client is killed before it can."""

    def __init__(self, name: str, owner: str) -> None:
        self.name, self._owner = name, owner

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._owner:
            scheduler.remove_plugin(self.name)
            if self.name in scheduler.worker_plugins:
                removal = scheduler.unregister_worker_plugin(None, self.name)
                self._removal = asyncio.ensure_future(removal)


def _run(key: str, name: str, task: bytes) -> tuple[str, Outcome | None]:
    """The outcome, or None if this worker is shutting down."""
    runner = get_worker().plugins.get(name)
    with suppress(PoolClosedError):
        if runner is not None:
            return key, runner.pool.run(pickle.loads(task))
    return key, None


class _Backend(DaskDistributedBackend):
    """joblib's backend, which by itself waits for ever on a future that Dask has given up."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._unanswered: dict[Any, Any] = {}

    def effective_n_jobs(self, n_jobs: int) -> int:
        # With a count of one, joblib would run the tasks here instead.
        return max(2, sum(self.client.nthreads().values()))

    def submit(self, func: Any, callback: Any = None) -> Any:
        def settle(done: Any) -> None:
            if self._unanswered.pop(done, None) is None:
                return
            error = done.exception()
            if isinstance(error, KilledWorker):
                callback([(arguments[0], None) for _, arguments, _ in func.items])
            else:
                callback(error or done.result())

        future = _SUBMIT(self, func, lambda _: None)
        self._unanswered[future] = callback
        future.add_done_callback(settle)
        return future

    apply_async = submit

    def retrieve_result_callback(self, out: Any) -> Any:
        if isinstance(out, BaseException):
            raise OSError(f"The Dask cluster stopped serving the run: {out}. {_RESUME}") from out
        return super().retrieve_result_callback(out)

    @contextmanager
    def watched(self, patience: float) -> Iterator[None]:
        """End the run if the scheduler goes, or has no worker for ``patience`` seconds."""
        finished = threading.Event()

        def watch() -> None:
            last_seen = time.monotonic()
            while not finished.wait(1):
                with suppress(Exception):
                    if self.client.nthreads():
                        last_seen = time.monotonic()
                if self.client.status != "running":
                    self._abandon(ConnectionError("the connection to the scheduler was lost"))
                elif time.monotonic() - last_seen > patience:
                    self._abandon(TimeoutError(f"it has had no worker for {patience:g} s"))

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            finished.set()

    def _abandon(self, error: Exception) -> None:
        with suppress(KeyError):
            self._unanswered.popitem()[1](error)
