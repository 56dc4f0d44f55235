"""The search as a UCI engine. One thread reads commands, and another searches."""

import contextlib
import itertools
import threading
import time
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

import chess

from chessworth.board.notation import parse_fen
from chessworth.compute.errors import ChessworthError
from chessworth.search.alphabeta import MAX_DEPTH, NO_LIMIT, Searcher
from chessworth.search.analysis import Iteration, deepen
from chessworth.studies.arena.method.match import Contestant
from chessworth.studies.arena.players import load_contestant

OVERHEAD = 0.03
"""Seconds of each move that are left for the GUI."""
MOVES_TO_GO = 30
"""The moves that the time must last, where the GUI does not say."""


def _numbers(words: list[str]) -> dict[str, int]:
    found = {}
    for name, value in itertools.pairwise(words):
        with contextlib.suppress(ValueError):
            found[name] = max(0, min(int(value), 10**12))
    return found


def thinking_time(limits: dict[str, int], white: bool) -> float | None:
    """Seconds for a move, from the numbers of a `go` command; None for no limit."""
    if "movetime" in limits:
        return limits["movetime"] / 1000
    colour = "w" if white else "b"
    if f"{colour}time" not in limits:
        return None
    left, increment = limits[f"{colour}time"] / 1000, limits.get(f"{colour}inc", 0) / 1000
    share = left / (limits.get("movestogo") or MOVES_TO_GO) + 0.8 * increment
    return max(0, min(share, left / 2) - OVERHEAD)


def _board(words: list[str]) -> chess.Board:
    end = words.index("moves") if "moves" in words else len(words)
    board = chess.Board() if words[:1] == ["startpos"] else parse_fen(" ".join(words[1:end]))
    for word in words[end + 1 :]:
        with contextlib.suppress(ValueError):
            if board.push_uci(word):
                continue
        raise ChessworthError(f"{word[:20]} is no legal move in {board.fen()}.")
    return board


def _info(found: Iteration, seconds: float) -> str:
    score = f"cp {round(100 * found.pawns)}" if found.mate is None else f"mate {found.mate}"
    return (
        f"info depth {found.depth} score {score} nodes {found.nodes} "
        f"nps {int(found.nodes / max(seconds, 1e-6))} time {int(1000 * seconds)} pv {found.move}"
    )


class UciSession:
    def __init__(self, table: str | Path, output: TextIO) -> None:
        self._contestant, self._output = load_contestant(table), output
        self._board: chess.Board | None = chess.Board()
        self._searcher: Searcher = None
        self._stopped, self._endless = threading.Event(), False
        self._thread = self._compiler = self._compile()

    def _say(self, line: str) -> None:
        self._output.write(line + "\n")
        self._output.flush()

    def _compile(self) -> threading.Thread:
        """In the background, so that `uci` is answered at once."""

        def search_once(contestant: Contestant) -> None:
            with contestant.searcher() as searcher:
                next(deepen(searcher, chess.Board()))

        thread = threading.Thread(target=search_once, args=[self._contestant], daemon=True)
        thread.start()
        return thread

    def _wait_for_compiler(self) -> None:
        self._compiler.join(1)
        while self._compiler.is_alive():
            self._say("info string Compiling the search, which happens only once")
            self._compiler.join(5)

    def _interrupt(self) -> None:
        self._stopped.set()
        if self._searcher is not None:
            self._searcher["max_nodes"] = 0

    def _finish(self) -> None:
        """Wait for the last `bestmove`. A search with no limit is stopped."""
        if self._endless:
            self._interrupt()
        self._thread.join()

    def _think(self, board: chess.Board, words: list[str], hold: bool) -> None:
        limits, started = _numbers(words), time.monotonic()
        seconds = None if hold else thinking_time(limits, board.turn)
        timer = threading.Timer(seconds or 0, self._interrupt)
        only = [move for move in board.legal_moves if move.uci() in words]
        best = chess.Move.null()
        with self._contestant.searcher() as searcher:
            depth = limits.get("depth", 2 * limits.get("mate", MAX_DEPTH))
            searcher["max_depth"] = max(1, min(depth, MAX_DEPTH))
            self._searcher = searcher
            searcher["max_nodes"] = limits.get("nodes", NO_LIMIT)
            if self._stopped.is_set():
                self._interrupt()
            if seconds is not None:
                timer.start()
            for found in deepen(searcher, board, only):
                best = found.move
                self._say(_info(found, time.monotonic() - started))
        timer.cancel()
        if timer.is_alive():
            timer.join()
        if not best:
            self._say(f"info depth 0 score {'mate' if board.is_check() else 'cp'} 0")
        if hold:
            self._stopped.wait()
        self._say(f"bestmove {best.uci()}")

    def _go(self, words: list[str]) -> None:
        self._wait_for_compiler()
        self._finish()
        if self._board is None:
            self._say("bestmove 0000")
            return
        hold = "infinite" in words or "ponder" in words
        limits = _numbers(words)
        limited = limits.keys() & {"depth", "nodes", "mate"}
        timed = thinking_time(limits, self._board.turn) is not None
        self._endless = hold or not (limited or timed)
        self._stopped.clear()
        self._thread = threading.Thread(
            target=self._think, args=[self._board.copy(), words, hold], daemon=True
        )
        self._thread.start()

    def _obey(self, words: list[str], line: str) -> None:
        match words:
            case ["uci", *_]:
                self._say(f"id name chessworth {self._contestant.name}")
                self._say("id author the chessworth project")
                self._say(f"option name Table type string default {self._contestant.name}")
                self._say("uciok")
            case ["isready", *_]:
                self._wait_for_compiler()
                self._say("readyok")
            case ["setoption", "name", name, "value", _, *_] if name.lower() == "table":
                self._finish()
                self._contestant = load_contestant(line.split("value", 1)[1].strip())
                self._compiler = self._compile()
            case ["position", *rest]:
                self._board = None  # so that a bad position never gets the last one's move
                self._board = _board(rest)
            case ["go", *rest]:
                self._go(rest)
            case ["stop" | "ponderhit" | "quit", *_]:
                self._interrupt()
            case ["ucinewgame" | "debug", *_] | []:
                pass
            case _:
                self._say(f"info string Ignored: {' '.join(words)[:80]}")

    def run(self, lines: Iterable[str]) -> None:
        for line in lines:
            words = line.split()
            try:
                self._obey(words, line)
            except (ChessworthError, OSError) as error:
                self._say(f"info string error: {' '.join(str(error).split())}")
            if words[:1] == ["quit"]:
                break
        self._finish()
