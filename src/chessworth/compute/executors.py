"""Run shards of work on local threads, or on Dask workers when a scheduler is set.

Threads are enough locally: compiled kernels release the GIL, and engines are processes.
"""

import importlib.util
import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, closing
from typing import TYPE_CHECKING, Any, TypeVar

from chessworth.compute.errors import ChessworthError

if TYPE_CHECKING:
    from chessworth.compute.cluster import Cluster

Shard = TypeVar("Shard")
Result = TypeVar("Result")

SCHEDULER = "CHESSWORTH_SCHEDULER"
WORKERS = "CHESSWORTH_WORKERS"


def core_count() -> int:
    """The number of local workers: CHESSWORTH_WORKERS, or else the cores this process may use."""
    if setting := os.environ.get(WORKERS):
        if not setting.isdecimal() or int(setting) < 1:
            raise ChessworthError(f"{WORKERS} is {setting!r}. Set it to a number, 1 or more.")
        return int(setting)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def scheduler_address() -> str | None:
    return os.environ.get(SCHEDULER) or os.environ.get("DASK_SCHEDULER_ADDRESS") or None


class _Threads:
    """What `cluster.Cluster` is for Dask."""

    def __init__(self, task: Callable[[Any], Any]) -> None:
        self._pool, self._task = ThreadPoolExecutor(core_count()), task

    def slots(self) -> int:
        return core_count()

    def submit(self, shard: Any) -> Future[Any]:
        return self._pool.submit(self._task, shard)

    def result(self, future: Future[Any]) -> Any:
        return future.result()

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)


def _workers(task: Callable[[Any], Any]) -> "AbstractContextManager[_Threads | Cluster]":
    if not (address := scheduler_address()):
        return closing(_Threads(task))
    if not importlib.util.find_spec("distributed"):
        raise ChessworthError(
            f"Dask is not installed. Install chessworth's `dask` extra, or unset {SCHEDULER}."
        )
    from chessworth.compute.cluster import cluster

    return cluster(address, task)


def run_shards(
    task: Callable[[Shard], Result], shards: Sequence[Shard]
) -> Iterator[tuple[int, Result]]:
    """Yield (index, task(shard)) as shards finish, in any order.

    `task` must be importable on a worker, and its result must depend on the shard alone: Dask
    runs it again when a worker dies. Only a few shards per worker are in flight at a time.
    """
    if not shards:
        return
    with _workers(task) as workers:
        waiting = enumerate(shards)
        running: dict[Future[Any], int] = {}
        while True:
            room = max(3 * workers.slots() - len(running), 0)
            for index, shard in itertools.islice(waiting, room):
                running[workers.submit(shard)] = index
            if not running:
                return
            for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), workers.result(future)
