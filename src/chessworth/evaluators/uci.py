"""A thin client for one UCI engine process, and a trial of whether it can make labels.

python-chess's client parses every line and costs about as much as a 1,000-node search. This one
reads only the last score of the best line.
"""

import atexit
import contextlib
import os
import re
import select
import signal
import subprocess
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.uci_options import check_paths, chosen_values, declared_options, identity

START_TIMEOUT = 20.0
MAX_QUEUED = 12_000
"""Bytes of commands sent at once. They fit in a pipe, so that writing never blocks."""

TRIAL_POSITION = "rnbqkb1r/1ppppp1p/p4np1/8/8/1P3N1P/P1PPPPP1/RNBQKB1R w KQkq - 0 1"
"""Quiet, with no forced line, and in no opening book."""
TRIAL_NODES, TRIAL_DEPTH = 200, 4
OVERRUN = 100_000
"""Nodes past the limit. Engines may look at it only every few thousand."""

LONGER = "allow more seconds with --timeout (engine.timeout in params.yaml)"
_OTHER_LIMIT = {
    "nodes": "limit its depth with --engine-depth N (engine.depth in params.yaml)",
    "depth": "leave out the depth, to limit its nodes",
}

_SCORE = re.compile(rb" score +(cp|mate) +([+-]?\d+)")
_NOT_THE_BEST_LINE = re.compile(rb" multipv +(?!1\b)\d|^\s*info +string ")
_BEST_MOVE = re.compile(rb"bestmove\s+([a-h][1-8])[-x]?([a-h][1-8])=?([nbrq]?)\s", re.IGNORECASE)


class EngineFailure(Exception):
    """The engine died or hung. Its process has been ended; the message follows "it"."""


class EngineTimeout(EngineFailure):
    pass


class Answer(NamedTuple):
    """For the side to move: centipawns, or else moves to mate (negative when it is mated)."""

    centipawns: int | None
    mate: int | None
    move: str


class Launch(NamedTuple):
    """How to start an engine."""

    path: Path
    hash_mb: int
    options: tuple[tuple[str, str], ...] = ()


def read_answer(reply: bytes) -> Answer | None:
    """From one search's output; None if it lacks a score or a move."""
    move, start = _BEST_MOVE.match(reply, reply.rfind(b"bestmove")), len(reply)
    while move and (at := reply.rfind(b" score ", 0, start)) >= 0:
        start = reply.rfind(b"\n", 0, at) + 1
        line = reply[start : reply.find(b"\n", at)]
        if (score := _SCORE.search(line)) and not _NOT_THE_BEST_LINE.search(line):
            value, uci = int(score[2]), b"".join(move.groups()).decode().lower()
            return Answer(value, None, uci) if score[1] == b"cp" else Answer(None, value, uci)
    return None


class UciProcess:
    """A running engine. It ends when its input closes, so it cannot outlive us for long."""

    def __init__(self, launch: Launch, timeout: float = START_TIMEOUT) -> None:
        self._path = path = launch.path
        try:
            self._process = subprocess.Popen(
                [path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
                start_new_session=True,  # Ctrl-C is for us; an engine that died of it would restart
            )
        except OSError as error:
            raise ChessworthError(f"Cannot start the engine {path}: {error.strerror}.") from None
        pipes = self._process.stdin, self._process.stdout, self._process.stderr
        self._input, self._output, self._errors = (pipe for pipe in pipes if pipe)
        self._unread = self._complaints = b""
        self._poll = select.poll()
        self._poll.register(self._output, select.POLLIN)
        self._poll.register(self._errors, select.POLLIN)
        _running.add(self)
        try:
            self._send("uci\n")
            greeting = self._read(b"uciok", timeout).decode(errors="replace")
            name = re.search(r"^id name (.+)$", greeting, re.MULTILINE)
            self.name = name[1].strip() if name else path.name
            self.declared = declared_options(greeting)
            self.values = chosen_values(self.declared, launch.hash_mb, launch.options, self.name)
            check_paths(self.declared, self.values, path)
            self.identity = identity(path, self.declared, self.values)
            for option, value in self.values.items():
                is_button = self.declared[option.lower()].kind == "button"
                self._send(f"setoption name {option}{'' if is_button else f' value {value}'}\n")
            self._send("isready\n")
            self._read(b"readyok", timeout)
        except EngineFailure as error:
            raise ChessworthError(f"{path} is not a working UCI engine: it {error}.") from None
        except BaseException:
            self.close()
            raise

    @property
    def usable(self) -> bool:
        """Whether it is alive, and its program and files are still those that it started with."""
        try:
            unchanged = self.identity == identity(self._path, self.declared, self.values)
        except OSError:
            return False
        return unchanged and self._process.poll() is None

    def _receive(self, timeout: float) -> bool:
        """Take in what the engine has written, waiting for it if need be. False at its end."""
        try:
            ready = {number for number, _ in self._poll.poll(min(timeout, 3600) * 1000)}
            if self._errors.fileno() in ready:
                chunk = self._errors.read(65536)
                self._complaints = (self._complaints + chunk)[-2000:]
                if not chunk:
                    self._poll.unregister(self._errors)
            if self._output.fileno() in ready:
                self._unread += (chunk := self._output.read(65536))
                return bool(chunk)
        except (OSError, ValueError):  # `close_engines` was called meanwhile
            return False
        return True

    def _ended(self) -> EngineFailure:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(0.5)
        self._receive(0)
        status = self._process.returncode or 0
        how = f" with status {status}" if status > 0 else ""
        how = f" ({signal.strsignal(-status)})" if status < 0 else how
        printed = re.sub(rb"(?m)^(?:info (?!string)|option |id ).*", b"", self._unread[-2000:])
        text = (printed.replace(b"info string", b"") + b" " + self._complaints).decode(
            errors="replace"
        )
        words = " ".join(text.split())
        words = words if len(words) <= 400 else f"{words[:200]} ... {words[-200:]}"
        self.close()
        return EngineFailure(f"ended{how}" + (f", saying {words!r}" if words else ""))

    def _send(self, message: str) -> None:
        try:
            self._input.write(os.fsencode(message))
        except (OSError, ValueError):
            raise self._ended() from None

    def _read(
        self,
        last_word: bytes,
        timeout: float,
        pause: float = 0,
        watch: Callable[[bytes], None] = lambda output: None,
    ) -> bytes:
        """The output up to the end of the next line that holds `last_word`."""
        deadline = time.monotonic() + timeout
        while (at := self._unread.find(last_word)) < 0 or (end := self._unread.find(b"\n", at)) < 0:
            watch(self._unread)
            time.sleep(pause)
            if (left := deadline - time.monotonic()) <= 0:
                self.close()
                raise EngineTimeout(f"gave no answer in {timeout:g} s")
            if not self._receive(left):
                raise self._ended()
        reply, self._unread = self._unread[: end + 1], self._unread[end + 1 :]
        return reply

    def output(self, fen: str, limit: str, timeout: float, watch: Callable[[bytes], None]) -> bytes:
        """All that one search prints. `watch` is shown it as it grows, and may raise."""
        self._send(f"ucinewgame\nposition fen {fen}\ngo {limit}\n")
        return self._read(b"bestmove", timeout, watch=watch)

    def search(
        self, fens: Sequence[str], limit: str, timeout: float, clear_each: bool = True
    ) -> Iterator[Answer | None]:
        """Search positions that have a legal move, to a limit such as "nodes 1000".

        A FEN may be followed by "moves ...". The engine is cleared before each position, or only
        before the first. Read all the answers. `timeout` is for one position; a failure is that of
        the next one due.
        """
        commands = [
            "ucinewgame\n" * (clear_each or index == 0) + f"position fen {fen}\ngo {limit}\n"
            for index, fen in enumerate(fens)
        ]
        # UCI does not allow commands during a search, but Stockfish queues these behind it. So it
        # never waits for us, and we can read its output in lumps and not wake for every line.
        longest = max(map(len, commands), default=1)
        size = max(MAX_QUEUED // longest, 1) if self.name.startswith("Stockfish") else 1
        pause = 0.001 if clear_each else 0.0002  # for each search that is waiting
        for start in range(0, len(commands), size):
            batch = commands[start : start + size]
            self._send("".join(batch))
            for waiting in reversed(range(len(batch))):
                yield read_answer(self._read(b"bestmove", timeout, min(waiting, 20) * pause))

    def close(self) -> None:
        if self._process.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)  # with what a wrapper has started
        self._process.wait()
        for pipe in (self._input, self._output, self._errors):
            pipe.close()
        _running.discard(self)


_running: set[UciProcess] = set()
_idle: defaultdict[Launch, list[UciProcess]] = defaultdict(list)
_lock = threading.Lock()


@contextlib.contextmanager
def borrow(launch: Launch, timeout: float = START_TIMEOUT) -> Iterator[UciProcess]:
    """An engine for this thread alone. It is kept for the next borrower, as starting is slow."""
    with _lock:
        idle = _idle[launch]
        while idle and not idle[-1].usable:
            idle.pop().close()
        engine = idle.pop() if idle else None
    engine = engine or UciProcess(launch, timeout)
    try:
        yield engine
    except BaseException:
        engine.close()
        raise
    with _lock:
        idle.append(engine)


@atexit.register
def close_engines() -> None:
    """End every engine that this process started, busy or idle."""
    for engine in list(_running):
        engine.close()


def _reached(unit: str, output: bytes) -> int:
    counts = re.findall(rb"(?m)^info (?!string)(?:.* )?%b +(\d{1,18})\b" % unit.encode(), output)
    return max(map(int, counts), default=0)


def _disobeys(engine: UciProcess, unit: str, evidence: str) -> ChessworthError:
    return ChessworthError(
        f"{engine.name} does not obey `go {unit}`: {evidence}. Instead, {_OTHER_LIMIT[unit]}."
    )


def _trial(engine: UciProcess, unit: str, limit: int, timeout: float) -> tuple[int, bool]:
    """The nodes or depth that it reports, 0 if none, and whether it gave a score and a move."""
    ceiling = 10 * limit + OVERRUN if unit == "nodes" else 2 * limit + 2

    def watch(output: bytes) -> None:
        if (reached := _reached(unit, output)) > ceiling:
            raise _disobeys(engine, unit, f"told to stop at {limit:,}, it went on to {reached:,}")

    try:
        output = engine.output(TRIAL_POSITION, f"{unit} {limit}", timeout, watch)
    except EngineTimeout as failure:
        raise ChessworthError(
            f"{engine.name} {failure} to `go {unit} {limit}`. If it is slow, {LONGER}. If it "
            f"ignores that limit, {_OTHER_LIMIT[unit]}."
        ) from None
    except EngineFailure as failure:
        raise ChessworthError(
            f"{engine.name} cannot search: it {failure}. Check the program and its options."
        ) from None
    watch(output)
    return _reached(unit, output), read_answer(output) is not None


def _check_nodes(engine: UciProcess, nodes: int, trial: Callable[[int], tuple[int, bool]]) -> bool:
    # Engines report their nodes only now and then, so the test is that more allowed is more done.
    few = min(nodes, TRIAL_NODES)
    first, scored = trial(few)
    if scored and (not first or nodes / 4 <= first <= 4 * nodes):
        return True
    many = 10 * max(few, first) if scored else max(20_000, 10 * first)
    second, scored = trial(many)
    if first and second < 1.5 * first:
        evidence = (
            f"it searched {first:,} when allowed {few:,}, and {second:,} when allowed {many:,}"
        )
        if scored:
            raise _disobeys(engine, "nodes", evidence)
    return scored


def probe(engine: UciProcess, nodes: int, depth: int | None, timeout: float) -> None:
    """Raise a ChessworthError that says what is wrong, unless the engine can make labels."""
    if depth is None:
        scored = _check_nodes(engine, nodes, lambda limit: _trial(engine, "nodes", limit, timeout))
    else:
        asked = min(depth, TRIAL_DEPTH)
        reached, scored = _trial(engine, "depth", asked, timeout)
        if 0 < reached < asked - 1:
            raise _disobeys(engine, "depth", f"told to reach {asked}, it stopped at {reached}")
    if not scored:
        raise ChessworthError(
            f"{engine.name} answers with no score or no move, and a label needs both. Switch off "
            "its book, or switch on its `info` lines, with --option; or use another engine."
        )
