"""A thin client for one UCI engine process.

python-chess's client parses every line and costs about as much as a 1,000-node search. This one
sends one message a position and reads only the last score.
"""

import atexit
import contextlib
import os
import re
import select
import subprocess
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from chessworth.compute.errors import ChessworthError

START_TIMEOUT = 10.0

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
        self._poll = select.poll()
        self._poll.register(self._output, select.POLLIN)
        _running.add(self)
        try:
            greeting = self._ask("uci\n", b"uciok", START_TIMEOUT).decode(errors="replace")
            options = "".join(
                f"setoption name {name} value {value}\n"
                for name, value in (("Threads", 1), ("Hash", hash_mb), ("OwnBook", "false"))
                if f"option name {name} " in greeting
            )
            self._ask(options + "isready\n", b"readyok", START_TIMEOUT)
        except EngineFailure as error:
            raise ChessworthError(f"{path} is not a working UCI engine: it {error}.") from None
        name = re.search(r"^id name (.+)$", greeting, re.MULTILINE)
        self.name = name[1].strip() if name else path.name

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def _ask(self, message: str, last_word: bytes, timeout: float) -> bytes:
        """Send `message`, and read until the line that holds `last_word` is complete."""
        deadline, reply = time.monotonic() + timeout, b""
        try:
            self._input.write(message.encode())
            while not (reply.endswith(b"\n") and last_word in reply):
                left = deadline - time.monotonic()
                if left <= 0 or not self._poll.poll(left * 1000):
                    raise EngineFailure(f"gave no answer in {timeout:g} s")
                if not (chunk := os.read(self._output.fileno(), 65536)):
                    raise EngineFailure("ended")
                reply += chunk
        except (EngineFailure, OSError, ValueError) as error:
            self.close()
            raise EngineFailure(error if isinstance(error, EngineFailure) else "ended") from None
        return reply

    def search(self, fen: str, nodes: int, timeout: float) -> Answer:
        """Search a position that has a legal move, from a cleared state."""
        message = f"ucinewgame\nposition fen {fen}\ngo nodes {nodes}\n"
        reply = self._ask(message, b"bestmove", timeout)
        score = _SCORE.match(reply, max(reply.rfind(b" score "), 0))
        move = _BEST_MOVE.match(reply, reply.rfind(b"bestmove"))
        if not score or not move:
            self.close()
            raise EngineFailure("gave no score or no move")
        value, uci = int(score[2]), move[1].decode()
        return Answer(value, None, uci) if score[1] == b"cp" else Answer(None, value, uci)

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
