"""Dask workers as an executor that runs this very code or nothing."""

import logging
import pickle
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any

from distributed import Client, KilledWorker

from chessworth.compute.errors import ChessworthError
from chessworth.compute.sources import LOADED

CONNECT_TIMEOUT = 10
SILENCE_TIMEOUT = 60
"""Seconds that a scheduler may keep silent, or have no worker."""


def _guarded(task: Callable[[Any], Any]) -> Callable[[Any], tuple[str, Any]]:
    """It returns what is wrong with the worker, or else "" and the result.

    Being local it travels whole, and so runs on a worker that has another chessworth, or none.
    """
    wanted, run, packed = LOADED, uuid.uuid4().hex, pickle.dumps(task)

    def guarded(shard: bytes) -> tuple[str, Any]:
        from distributed import get_worker

        try:
            from chessworth.compute.sources import differences
        except ImportError:
            return f"{get_worker().address} has an older chessworth, or none", None
        if names := differences(wanted, run):
            more = f" and {len(names) - 3} more" if len(names) > 3 else ""
            return f"{get_worker().address} runs other code ({', '.join(names[:3])}{more})", None
        return "", pickle.loads(packed)(pickle.loads(shard))

    return guarded


class Cluster:
    """The workers of a scheduler, as they come and go, all running one task."""

    def __init__(self, client: Any, address: str, task: Callable[[Any], Any]) -> None:
        self._client, self._address = client, address
        self._executor, self._task = client.get_executor(pure=False), _guarded(task)
        self._slots, self._asked, self._manned = 0, float("-inf"), time.monotonic()

    def _threads(self) -> int:
        try:
            return int(sum(self._client.nthreads(callback_timeout=SILENCE_TIMEOUT).values()))
        except Exception as error:  # which kind depends on how far the client has closed
            raise ChessworthError(
                f"The Dask scheduler at {self._address} has gone. Start it and run again, or "
                "unset CHESSWORTH_SCHEDULER; labels made so far are kept."
            ) from error

    def slots(self) -> int:
        if (now := time.monotonic()) - self._asked >= 0.5:
            self._slots, self._asked = self._threads(), now
            self._manned = now if self._slots else self._manned
        if self._asked - self._manned > SILENCE_TIMEOUT:
            raise ChessworthError(
                f"The scheduler has no workers. Start some with `dask worker {self._address}`."
            )
        return max(self._slots, 1)

    @contextmanager
    def _explained(self) -> Iterator[None]:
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


@contextmanager
def cluster(address: str, task: Callable[[Any], Any]) -> Iterator[Cluster]:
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
            yield Cluster(client, address, task)
        finally:
            with suppress(OSError):
                client.close(timeout=CONNECT_TIMEOUT)
    finally:
        log.setLevel(level)
