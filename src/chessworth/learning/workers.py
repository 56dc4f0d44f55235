"""Run independent trainings on all cores.

Training steps hold the GIL, so this takes processes. They are forked, which spares each one the
seconds that importing Lightning costs, and lets them share the rows without a copy.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from chessworth.compute.errors import ChessworthError
from chessworth.compute.executors import WORKERS, core_count
from chessworth.learning.settings import Hardware

Job = TypeVar("Job")
Result = TypeVar("Result")

_task: Callable[[Any], Any]


def _start_worker(task: Callable[[Any], Any], watched: Connection, held: Connection) -> None:
    global _task
    _task = task
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent reports Ctrl-C, once
    held.close()

    def leave_with_parent() -> None:
        watched.poll(None)
        os._exit(1)

    threading.Thread(target=leave_with_parent, daemon=True).start()


def _run(job: Any) -> Any:
    return _task(job)


def map_trainings(
    task: Callable[[Job], Result], jobs: Sequence[Job], hardware: Hardware
) -> Iterator[Result]:
    """Yield `task(job)` in order. A task must seed itself, and must not use Polars.

    Jobs run one after another on a GPU, on several devices, or where forking is unsafe. Workers
    stop at once if the caller fails, is interrupted or is killed.
    """
    workers = min(core_count(), len(jobs))
    one_cpu = (hardware.accelerator, hardware.devices, hardware.strategy) == ("cpu", 1, "auto")
    if workers < 2 or not one_cpu or sys.platform != "linux":
        yield from map(task, jobs)
        return
    watched, held = multiprocessing.Pipe(duplex=False)
    context = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(workers, context, _start_worker, (task, watched, held))
    try:
        yield from pool.map(_run, jobs)
        pool.shutdown()
    except BrokenProcessPool:
        raise ChessworthError(
            f"A training process died, perhaps for want of memory. Try {WORKERS}=1."
        ) from None
    finally:
        held.close()
        watched.close()
        pool.shutdown(cancel_futures=True)
