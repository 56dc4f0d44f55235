"""Run shards of work on local threads, or on Dask workers when CHESSWORTH_SCHEDULER is set.

Threads are enough locally: compiled kernels release the GIL, and engines are processes. A Dask
worker runs this very code or nothing.
"""

import functools
import importlib.util
import itertools
import logging
import os
import pickle
import time
import uuid
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from typing import Any, TypeVar

from chessworth.compute.errors import ChessworthError
from chessworth.compute.progress import note
from chessworth.compute.sources import PACKAGE, digests

Shard = TypeVar("Shard")
Result = TypeVar("Result")

SCHEDULER = "CHESSWORTH_SCHEDULER"
WORKERS = "CHESSWORTH_WORKERS"
CONNECT_TIMEOUT = 10
SILENCE_TIMEOUT = 60
"""Seconds that a scheduler may keep silent, or have no worker."""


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
    """Dask's own variables do not count: many clusters set them for every process."""
    return os.environ.get(SCHEDULER) or None


class _Threads:
    """Local threads, all running one task."""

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


def _code_on_disk() -> dict[str, str]:
    files = PACKAGE.rglob("[!.]*.py")
    return digests(path for path in files if path.with_name("__init__.py").exists())


@functools.cache
def _code_as_loaded() -> dict[str, str]:
    """As it was when this process first needed it. A worker keeps what it has imported."""
    return _code_on_disk()


@functools.lru_cache(maxsize=8)
def _code_during(run: str) -> dict[str, str]:
    return _code_on_disk()


def differences(wanted: dict[str, str], run: str) -> list[str]:
    """The files that differ here, as loaded or on the disk, which is read once for each `run`."""
    changed = wanted.items() ^ _code_as_loaded().items()
    changed |= wanted.items() ^ _code_during(run).items()
    return sorted({name for name, _ in changed})


def _guarded(task: Callable[[Any], Any]) -> Callable[[Any], tuple[str, Any]]:
    """It returns what is wrong with the worker, or else "" and the result.

    Being local it travels whole, and so runs on a worker that has another chessworth, or none.
    """
    wanted, run, packed = _code_as_loaded(), uuid.uuid4().hex, pickle.dumps(task)

    def guarded(shard: bytes) -> tuple[str, Any]:
        from distributed import get_worker

        try:
            from chessworth.compute.executors import differences
        except ImportError:
            return f"{get_worker().address} has an older chessworth, or none", None
        if names := differences(wanted, run):
            more = f" and {len(names) - 3} more" if len(names) > 3 else ""
            return f"{get_worker().address} runs other code ({', '.join(names[:3])}{more})", None
        return "", pickle.loads(packed)(pickle.loads(shard))

    return guarded


class _Cluster:
    """The workers of a scheduler, as they come and go, all running one task."""

    def __init__(self, client: Any, address: str, task: Callable[[Any], Any]) -> None:
        self._client, self._address = client, address
        self._executor, self._task = client.get_executor(pure=False), _guarded(task)
        self._slots = 0
        self._asked_at = float("-inf")
        self._had_workers_at = time.monotonic()

    def _threads(self) -> int:
        try:
            return int(sum(self._client.nthreads(callback_timeout=SILENCE_TIMEOUT).values()))
        except Exception as error:  # which kind depends on how far the client has closed
            raise ChessworthError(
                f"The Dask scheduler at {self._address} has gone. Start it and run again, or "
                "unset CHESSWORTH_SCHEDULER; labels made so far are kept."
            ) from error

    def slots(self) -> int:
        if (now := time.monotonic()) - self._asked_at >= 0.5:
            self._slots, self._asked_at = self._threads(), now
            if self._slots:
                self._had_workers_at = now
        if self._asked_at - self._had_workers_at > SILENCE_TIMEOUT:
            raise ChessworthError(
                f"The scheduler has no workers. Start some with `dask worker {self._address}`."
            )
        return max(self._slots, 1)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except ChessworthError:
            raise
        except KilledWorker as error:
            raise ChessworthError(
                "Workers keep dying on one piece of the work. See their logs, and give them more "
                "memory (`dask worker --memory-limit`)."
            ) from error
        except Exception:
            self._threads()
            raise

    def submit(self, shard: Any) -> Future[Any]:
        with self._explained():
            future: Future[Any] = self._executor.submit(self._task, pickle.dumps(shard))
        return future

    def result(self, future: Future[Any]) -> Any:
        with self._explained():
            fault, result = future.result()
        if fault:
            raise ChessworthError(
                f"The Dask worker {fault}. Install this project's chessworth there and restart "
                "the worker, or stop it."
            )
        return result


@functools.cache
def _announce(address: str) -> None:
    note(f"Sending work to the Dask scheduler at {address}, as {SCHEDULER} asks.")


@contextmanager
def _cluster(address: str, task: Callable[[Any], Any]) -> Iterator[_Cluster]:
    if not importlib.util.find_spec("distributed"):
        raise ChessworthError(
            f"Dask is not installed. Install chessworth's `dask` extra, or unset {SCHEDULER}."
        )
    from distributed import Client

    log = logging.getLogger("distributed.client")
    level = log.level
    log.setLevel(logging.CRITICAL)  # it logs tracebacks for what is reported here
    try:
        try:
            client = Client(address, timeout=CONNECT_TIMEOUT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ChessworthError(
                f"No Dask scheduler answers at {address}. Start one, or unset CHESSWORTH_SCHEDULER."
            ) from error
        try:
            _announce(address)
            yield _Cluster(client, address, task)
        finally:
            with suppress(OSError):
                client.close(timeout=CONNECT_TIMEOUT)
    finally:
        log.setLevel(level)


def _workers(task: Callable[[Any], Any]) -> AbstractContextManager[_Threads | _Cluster]:
    address = scheduler_address()
    return _cluster(address, task) if address else closing(_Threads(task))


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


def stream_shards(
    task: Callable[[Shard], Result], shards: Iterable[Shard], ahead: int
) -> Generator[Result, None, None]:
    """Yield task(shard) in order, for shards that are made as they are needed.

    At most `ahead` shards or results are held at a time, however many workers there are.
    """
    waiting = iter(shards)
    if not (first := list(itertools.islice(waiting, ahead))):
        return
    with _workers(task) as workers:
        running = deque(map(workers.submit, first))
        while running:
            while not wait([running[0]], timeout=1).done:
                workers.slots()  # raises if the scheduler or its workers have gone
            yield workers.result(running.popleft())
            running.extend(map(workers.submit, itertools.islice(waiting, 1)))
