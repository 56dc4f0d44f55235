"""The search as a UCI engine. One thread reads commands, and another searches."""

import contextlib
import gc
import itertools
import re
import threading
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

import chess

from chessworth.compute.errors import ChessworthError
from chessworth.search.alphabeta import MAX_DEPTH
from chessworth.search.analysis import Iteration, Search
from chessworth.studies.arena.players import described, load_contestant

MAX_LINE = 1_000_000
"""Characters. The moves of the longest possible game take a tenth of that."""
OVERHEAD = 30
"""The default of `Move Overhead`: milliseconds on the clock that are never used for thinking."""
MOVES_TO_GO = 30
"""The moves that the time must last, where the GUI does not say."""
LEAST_TIME = 1
"""Milliseconds, which are enough for a few plies."""

_WITHOUT_EFFECT = {
    "Hash": "spin default 1 min 1 max 33554432",
    "Threads": "spin default 1 min 1 max 1024",
    "Ponder": "check default false",
    "SyzygyPath": "string default <empty>",
    "UCI_ShowWDL": "check default false",
}
"""Options that match runners and lichess-bot set, and without which they refuse an engine."""

_UNPLAYABLE = (
    chess.Status.MISSING_KING
    | chess.Status.TOO_MANY_KINGS
    | chess.Status.PAWNS_ON_BACKRANK
    | chess.Status.OPPOSITE_CHECK
)
_SETOPTION = re.compile(r"\s*setoption\s+name\s+(.*?)(?:\s+value\b(.*))?", re.DOTALL)


def lines_of(stream: TextIO) -> Iterator[str]:
    """A stream's lines, without ever holding an endless one."""
    while line := stream.readline(MAX_LINE + 1):
        if len(line) > MAX_LINE:
            raise ChessworthError(f"A line has over {MAX_LINE:,} characters, so this is not UCI.")
        yield line


def _numbers(words: list[str]) -> dict[str, int]:
    found = {}
    for name, value in itertools.pairwise(words):
        with contextlib.suppress(ValueError):
            found[name] = max(0, min(int(value), 10**12))
    return found


def thinking_time(limits: dict[str, int], white: bool, overhead: int = OVERHEAD) -> float | None:
    """Seconds for a move, from the numbers of a `go` command; None for no limit."""
    colour = "w" if white else "b"
    allowed: list[float] = [limits["movetime"]] if "movetime" in limits else []
    if f"{colour}time" in limits:
        left = limits[f"{colour}time"] - overhead
        moves = limits.get("movestogo") or MOVES_TO_GO
        # Half of the increment is kept, so that the clock settles well above the overhead.
        allowed += [left / moves + limits.get(f"{colour}inc", 0) / 2, left / 2]
    return max(min(allowed), LEAST_TIME) / 1000 if allowed else None


def _starting_board(words: list[str]) -> chess.Board:
    """As other engines do, this takes any position that can be played from, possible or not."""
    if words == ["startpos"]:
        return chess.Board()
    fen = " ".join(words[1:])
    try:
        board = chess.Board(fen)
    except ValueError:
        raise ChessworthError(f"{fen[:100]!r} is no FEN.") from None
    board.castling_rights = board.clean_castling_rights()
    if board.status() & chess.Status.INVALID_EP_SQUARE:
        board.ep_square = None
    return board


def _push(board: chess.Board, words: list[str]) -> None:
    for word in words:
        try:
            board.push_uci(word.lower())
        except ValueError:
            raise ChessworthError(f"{word[:20]} is no legal move in {board.fen()}.") from None
    if board.status() & _UNPLAYABLE:
        raise ChessworthError(
            f"{board.fen()} cannot be played. Each side needs one king, no pawn may stand on a "
            "back rank, and only the mover may be in check."
        )


def _searchmoves(board: chess.Board, words: list[str]) -> list[chess.Move]:
    moves = []
    for word in itertools.dropwhile("searchmoves".__ne__, words):
        with contextlib.suppress(ValueError):
            moves.append(board.parse_uci(word.lower()))
    return [move for move in moves if move]


def _info(found: Iteration, seconds: float) -> str:
    score = f"cp {round(100 * found.pawns)}" if found.mate is None else f"mate {found.mate}"
    return (
        f"info depth {found.depth} score {score} nodes {found.nodes} "
        f"nps {int(found.nodes / max(seconds, 1e-6))} time {int(1000 * seconds)} pv {found.move}"
    )


class UciSession:
    def __init__(self, player: str | Path, output: TextIO) -> None:
        self._output, self._overhead = output, OVERHEAD
        self._board: chess.Board | None = chess.Board()
        self._position = ["startpos"]
        self._search: Search | None = None
        self._stopped, self._endless = threading.Event(), False
        self._choose(player)
        self._thread = self._compiler

    def _say(self, line: str) -> None:
        self._output.write(line + "\n")
        self._output.flush()

    def _complain(self, error: Exception) -> None:
        self._say(f"info string error: {' '.join(str(error).split())}")

    def _choose(self, player: str | Path) -> None:
        """Load a player, and compile in the background, so that `uci` is answered at once."""
        self._contestant = load_contestant(player, depth=1)
        self._description = " ".join(described(player).split())
        self._compiler = threading.Thread(target=self._warm_up, daemon=True)
        self._compiler.start()

    def _warm_up(self) -> None:
        with contextlib.suppress(ChessworthError):  # `go` reports it
            self._contestant.search().analyse(chess.Board())
        gc.freeze()  # or a collection among the compiler's objects could cost a game on time

    def _wait_for_compiler(self) -> None:
        self._compiler.join(1)
        while self._compiler.is_alive():
            self._say("info string Compiling the search, which happens only once")
            self._compiler.join(5)

    def _stop(self) -> None:
        self._stopped.set()
        if self._search:
            self._search.hurry()

    def _finish(self) -> None:
        """Wait for the last `bestmove`. A search with no limit is stopped."""
        if self._endless:
            self._stop()
        self._thread.join()

    def _set_position(self, words: list[str]) -> None:
        """Where it continues the last position, as in a game, only the new moves are read."""
        board, known = self._board, len(self._position)
        self._board = None  # so that a bad position never gets the last one's move
        if not (board and "moves" in self._position and words[:known] == self._position):
            end = words.index("moves") if "moves" in words else len(words)
            board, known = _starting_board(words[:end]), end + 1
        _push(board, words[known:])
        self._board, self._position = board, words

    def _set_option(self, name: str, value: str) -> None:
        if name.lower() == "table":
            self._finish()
            self._choose(value)
            self._say(f"info string {self._description}")
        elif name.lower() == "move overhead":
            if not re.fullmatch(r"[0-9]{1,6}", value):
                raise ChessworthError(f"Move Overhead is in milliseconds, not {value[:20]!r}.")
            self._overhead = int(value)
        elif name.lower() not in map(str.lower, _WITHOUT_EFFECT):
            raise ChessworthError(f"There is no option {name[:40]!r}.")

    def _go(self, words: list[str]) -> None:
        self._wait_for_compiler()
        self._finish()
        if self._board is None:
            self._say("bestmove 0000")
            return
        board, limits = self._board, _numbers(words)
        hold = "infinite" in words or "ponder" in words
        seconds = None if hold else thinking_time(limits, board.turn, self._overhead)
        depth = limits.get("depth", 2 * limits.get("mate", MAX_DEPTH))
        self._endless = hold or not (seconds or limits.keys() & {"depth", "nodes", "mate"})
        self._search = Search(
            self._contestant.evaluator,
            depth=max(1, min(depth, MAX_DEPTH)),
            nodes=limits.get("nodes"),
            movetime=seconds,
            term=self._contestant.term,
        )
        self._search.set_board(board, _searchmoves(board, words))
        self._stopped.clear()
        arguments = self._search, board.is_check(), hold
        self._thread = threading.Thread(target=self._think, args=arguments, daemon=True)
        self._thread.start()

    def _think(self, search: Search, in_check: bool, hold: bool) -> None:
        started, best = time.monotonic(), chess.Move.null()
        try:
            for found in search.iterations():
                best = found.move
                self._say(_info(found, time.monotonic() - started))
            if not best:
                self._say(f"info depth 0 score {'mate' if in_check else 'cp'} 0")
        except ChessworthError as error:
            self._complain(error)
        if hold:
            self._stopped.wait()
        self._say(f"bestmove {best.uci()}")

    def _identify(self) -> None:
        name = " ".join(self._contestant.name.split())
        self._say(f"id name chessworth {name}")
        self._say("id author the chessworth project")
        self._say(f"option name Table type string default {name}")
        self._say(f"option name Move Overhead type spin default {OVERHEAD} min 0 max 60000")
        for option, kind in _WITHOUT_EFFECT.items():
            self._say(f"option name {option} type {kind}")
        self._say(f"info string {self._description}")
        self._say("uciok")

    def _obey(self, line: str) -> None:
        match line.split():
            case ["uci", *_]:
                self._identify()
            case ["isready", *_]:
                self._wait_for_compiler()
                self._say("readyok")
            case ["setoption", *_] if option := _SETOPTION.fullmatch(line.rstrip()[:10_000]):
                self._set_option(" ".join(option[1].split()), (option[2] or "").strip())
            case ["position", *words]:
                self._set_position(words)
            case ["go", *words]:
                self._go(words)
            case ["stop" | "ponderhit" | "quit", *_]:
                self._stop()
            case ["ucinewgame" | "debug", *_] | []:
                pass
            case words:
                self._say(f"info string Ignored: {' '.join(words)[:80]}")

    def run(self, lines: Iterable[str]) -> None:
        try:
            for line in lines:
                try:
                    self._obey(line)
                except (ChessworthError, OSError) as error:
                    self._complain(error)
                if line.split()[:1] == ["quit"]:
                    break
            self._finish()
        finally:
            self._stop()
