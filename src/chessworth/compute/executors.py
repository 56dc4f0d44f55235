"""Run shards of work on local threads, or on Dask workers when a scheduler is set.

Threads are enough locally: compiled kernels release the GIL, and engines are processes.
"""

import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

from chessworth.compute.errors import ChessworthError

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


@contextmanager
def _dask(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        from distributed import Client
    except ImportError:
        raise ChessworthError(
            f"Dask is not installed. Install chessworth's `dask` extra, or unset {SCHEDULER}."
        ) from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ChessworthError(
            f"No Dask scheduler answers at {address}. Start one, or unset {SCHEDULER}."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            raise ChessworthError(
                f"The scheduler has no workers. Start some with `dask worker {address}`."
            ) from None
        yield client.get_executor(pure=False), sum(client.nthreads().values())


@contextmanager
def _threads() -> Iterator[tuple[Executor, int]]:
    pool = ThreadPoolExecutor(core_count())
    try:
        yield pool, core_count()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def run_shards(
    task: Callable[[Shard], Result], shards: Sequence[Shard]
) -> Iterator[tuple[int, Result]]:
    """Yield (index, task(shard)) as shards finish, in any order.

    `task` must be importable on a worker, and its result must depend on the shard alone: Dask
    runs it again when a worker dies. Only a few shards per worker are in flight at a time.
    """
    if not shards:
        return
    address = scheduler_address()
    with _dask(address) if address else _threads() as (executor, slots):
        waiting = enumerate(shards)
        running: dict[Future[Result], int] = {}
        while True:
            for index, shard in itertools.islice(waiting, 3 * slots - len(running)):
                running[executor.submit(task, shard)] = index
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
