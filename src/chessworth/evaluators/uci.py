"""A thin client for one UCI engine process.

python-chess's client parses every line and costs about as much as a 1,000-node search. This one
reads only the last score.
"""

import atexit
import contextlib
import re
import select
import subprocess
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from chessworth.compute.errors import ChessworthError

START_TIMEOUT = 10.0
MAX_QUEUED = 100
"""Searches sent at once. Their commands fit in a pipe, so that writing never blocks."""

_SCORE = re.compile(rb" score (cp|mate) ([+-]?\d+)")
_BEST_MOVE = re.compile(rb"bestmove +([a-h][1-8][a-h][1-8][nbrq]?)\s")


class EngineFailure(Exception):
    """The engine died, hung or answered nonsense. Its process has been ended."""


class Answer(NamedTuple):
    """For the side to move: centipawns, or else moves to mate (negative when it is mated)."""

    centipawns: int | None
    mate: int | None
    move: str


class UciProcess:
    """An engine on one thread. It ends when its input closes, so it cannot outlive us for long."""

    def __init__(self, path: Path, hash_mb: int) -> None:
        try:
            self._process = subprocess.Popen(
                [path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                start_new_session=True,  # Ctrl-C is for us; an engine that died of it would restart
            )
        except OSError as error:
            raise ChessworthError(f"Cannot start the engine {path}: {error.strerror}.") from None
        assert self._process.stdin
        assert self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        self._unread = b""
        self._poll = select.poll()
        self._poll.register(self._output, select.POLLIN)
        _running.add(self)
        try:
            self._send("uci\n")
            greeting = self._read(b"uciok", START_TIMEOUT).decode(errors="replace")
            options = "".join(
                f"setoption name {name} value {value}\n"
                for name, value in (("Threads", 1), ("Hash", hash_mb), ("OwnBook", "false"))
                if f"option name {name} " in greeting
            )
            self._send(options + "isready\n")
            self._read(b"readyok", START_TIMEOUT)
        except EngineFailure as error:
            raise ChessworthError(f"{path} is not a working UCI engine: it {error}.") from None
        name = re.search(r"^id name (.+)$", greeting, re.MULTILINE)
        self.name = name[1].strip() if name else path.name

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def _fail(self, reason: str) -> EngineFailure:
        self.close()
        return EngineFailure(reason)

    def _send(self, message: str) -> None:
        try:
            self._input.write(message.encode())
        except (OSError, ValueError):
            raise self._fail("ended") from None

    def _read(self, last_word: bytes, timeout: float, pause: float = 0) -> bytes:
        """The output up to the end of the next line that holds `last_word`."""
        deadline = time.monotonic() + timeout
        while (at := self._unread.find(last_word)) < 0 or (end := self._unread.find(b"\n", at)) < 0:
            time.sleep(pause)
            left = deadline - time.monotonic()
            if left <= 0 or not self._poll.poll(left * 1000):
                raise self._fail(f"gave no answer in {timeout:g} s")
            try:
                chunk = self._output.read(65536)
            except (OSError, ValueError):  # `close_engines` was called meanwhile
                chunk = b""
            if not chunk:
                raise self._fail("ended")
            self._unread += chunk
        reply, self._unread = self._unread[: end + 1], self._unread[end + 1 :]
        return reply

    def search(self, fens: Sequence[str], nodes: int, timeout: float) -> Iterator[Answer]:
        """Search positions that have a legal move, each from a cleared state.

        Read all the answers. `timeout` is for one position; a failure is that of the next one due.
        """
        # UCI does not allow commands during a search, but Stockfish queues these behind it. So it
        # never waits for us, and we can read its output in lumps and not wake for every line.
        size = MAX_QUEUED if self.name.startswith("Stockfish") else 1
        for start in range(0, len(fens), size):
            batch = fens[start : start + size]
            self._send("".join(f"ucinewgame\nposition fen {f}\ngo nodes {nodes}\n" for f in batch))
            for waiting in range(len(batch), 0, -1):
                reply = self._read(b"bestmove", timeout, pause=min(waiting - 1, 20) * 0.001)
                score = _SCORE.match(reply, max(reply.rfind(b" score "), 0))
                move = _BEST_MOVE.match(reply, reply.rfind(b"bestmove"))
                if not score or not move:
                    raise self._fail("gave no score or no move")
                value, uci = int(score[2]), move[1].decode()
                yield Answer(value, None, uci) if score[1] == b"cp" else Answer(None, value, uci)

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._input.close()
        self._output.close()
        _running.discard(self)


_running: set[UciProcess] = set()
_idle: defaultdict[tuple[Path, int], list[UciProcess]] = defaultdict(list)
_lock = threading.Lock()


@contextlib.contextmanager
def borrow(path: Path, hash_mb: int) -> Iterator[UciProcess]:
    """An engine for this thread alone. It is kept for the next borrower, as starting is slow."""
    with _lock:
        idle = _idle[path, hash_mb]
        idle[:] = [engine for engine in idle if engine.alive]
        engine = idle.pop() if idle else None
    engine = engine or UciProcess(path, hash_mb)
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
