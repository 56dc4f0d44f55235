"""Run independent trainings on all cores.

Training steps hold the GIL, so this takes processes. They are forked, which spares each one the
seconds that importing Lightning costs, and lets them share the rows without a copy.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from multiprocessing.connection import Connection
from multiprocessing.synchronize import Lock
from typing import Any, TypeVar

from chessworth.compute.errors import ChessworthError
from chessworth.compute.executors import WORKERS, core_count
from chessworth.learning.settings import Hardware

Job = TypeVar("Job")
Result = TypeVar("Result")

_task: Callable[[Any], Any]
_first = True


def _start_worker(
    task: Callable[[Any], Any], watched: Connection, held: Connection, first: Lock
) -> None:
    global _task, _first
    _task, _first = task, first.acquire(block=False)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent reports Ctrl-C, once
    held.close()

    def leave_with_parent() -> None:
        watched.poll(None)
        os._exit(1)

    threading.Thread(target=leave_with_parent, daemon=True).start()


def _run(job: Any) -> Any:
    return _task(job)


def is_first_worker() -> bool:
    """True in one process at a time, which may draw a progress bar."""
    return _first


def worker_count(jobs: int, hardware: Hardware) -> int:
    """One on a GPU, on several devices, or where forking is unsafe."""
    one_cpu = (hardware.accelerator, hardware.devices, hardware.strategy) == ("cpu", 1, "auto")
    if not one_cpu or sys.platform != "linux":
        return 1
    # Three jobs that share two cores end sooner than two and then one, which leaves a core idle.
    cores = core_count()
    return jobs if jobs < 2 * cores and not os.environ.get(WORKERS) else min(cores, jobs)


def map_trainings(
    task: Callable[[Job], Result], jobs: Iterable[Job], workers: int
) -> Iterator[Result]:
    """Yield each `task(job)` as it ends. A task must seed itself, and must not use Polars.

    A job is drawn only when a worker is free for it. Workers stop at once if the caller fails, is
    interrupted or is killed.
    """
    if workers < 2:
        yield from map(task, jobs)
        return
    watched, held = multiprocessing.Pipe(duplex=False)
    context = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(
        workers, context, _start_worker, (task, watched, held, context.Lock())
    )
    try:
        waiting = iter(jobs)
        running = {pool.submit(_run, job) for job in islice(waiting, workers)}
        while running:
            # Once Polars has set up its signal handler, Ctrl-C does not wake an endless wait.
            done, running = wait(running, 0.2, FIRST_COMPLETED)
            results = [future.result() for future in done]
            running |= {pool.submit(_run, job) for job in islice(waiting, len(done))}
            yield from results
        pool.shutdown()
    except BrokenProcessPool:
        raise ChessworthError(
            f"A training process died, perhaps for want of memory. Try {WORKERS}=1."
        ) from None
    finally:
        held.close()
        watched.close()
        pool.shutdown(cancel_futures=True)
