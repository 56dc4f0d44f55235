"""Any UCI engine as an evaluator: one process per core, in front of the label store."""

import functools
import socket
import threading
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import chess
import numpy as np

from chessworth.board import rules
from chessworth.board.notation import from_move, to_fens
from chessworth.board.position import Positions, as_keys, distinct, white_to_move
from chessworth.compute.errors import ChessworthError
from chessworth.compute.executors import core_count, run_shards
from chessworth.compute.progress import progress, warn
from chessworth.evaluators.locate import find_stockfish
from chessworth.evaluators.protocol import Evaluation, lichess_score, mate_pawns
from chessworth.evaluators.store import Label, open_store
from chessworth.evaluators.uci import Answer, EngineFailure, borrow, close_engines

ATTEMPTS = 3
"""Fresh engines that may fail on one position before it is given up."""
MAX_GIVEN_UP = 3
"""Positions given up in one shard before the engine itself is held to be broken."""
SHARD_NODES = 200_000
"""Work in a shard, well under a second's: the most that a crash can lose on each core."""
CHECKMATE_PAWNS = 21.0


@dataclass(frozen=True)
class _Search:
    """All that a worker needs to know, here or on another machine."""

    path: Path | None
    nodes: int
    timeout: float

    @property
    def hash_mb(self) -> int:
        # The hash is cleared for every position, which short searches must be able to afford.
        return 1 if self.nodes <= 50_000 else 16


def _as_label(fen: str, answer: Answer) -> Label:
    sign = 1 if " w " in fen else -1
    centipawns, mate, move = answer
    code = from_move(chess.Move.from_uci(move))
    return Label(centipawns and sign * centipawns, mate and sign * mate, code)


def _label_shard(search: _Search, expected: str, fens: list[str]) -> list[Label | None]:
    """A label for each position, or None where fresh engines failed on it again and again."""
    path = search.path or find_stockfish()
    labels: list[Label | None] = []
    failures: Counter[int] = Counter()
    while len(labels) < len(fens):
        if not threading.main_thread().is_alive():
            raise KeyboardInterrupt  # the program is ending: start no engine
        try:
            with borrow(path, search.hash_mb) as engine:
                if engine.name != expected:
                    raise ChessworthError(
                        f"A worker on {socket.gethostname()} has {engine.name}, but this run "
                        f"uses {expected}. Install the same engine there, or stop that worker."
                    )
                for answer in engine.search(fens[len(labels) :], search.nodes, search.timeout):
                    labels.append(_as_label(fens[len(labels)], answer))
        except EngineFailure as failure:
            failures[len(labels)] += 1
            if failures[len(labels)] == ATTEMPTS:
                labels.append(None)
            if labels.count(None) == MAX_GIVEN_UP:
                raise ChessworthError(
                    f"{expected} keeps failing: it {failure} on {fens[len(labels) - 1]}, and on "
                    "others. Check that it runs and obeys `go nodes`."
                ) from None
    return labels


class Engine:
    """A UCI engine at a node limit. A label depends on the engine, limit and position alone.

    With no `path` it is Stockfish, found on each machine by `find_stockfish`. With no `store`
    nothing is kept between calls. Mate and stalemate are answered by the rules. A position that
    is not playable never reaches the engine and stays unknown; so does one that keeps crashing
    or hanging it, with a warning. `timeout` is in seconds a position.
    """

    def __init__(
        self,
        path: Path | None = None,
        *,
        nodes: int,
        store: Path | None = None,
        timeout: float | None = None,
    ) -> None:
        if not 1 <= nodes < 2**53:
            raise ChessworthError(f"The node limit is {nodes}. Give a number such as 10000.")
        path = path and path.absolute()
        self._search = _Search(path, nodes, timeout or 20 + nodes / 10_000)
        self._store = store
        with borrow(path or find_stockfish(), self._search.hash_mb) as process:
            self.engine = process.name
        self.name = f"{self.engine}, {nodes:,} nodes"
        self.searched = 0
        """Positions sent to the engine so far; those found in the store do not count."""

    def _labels(self, positions: Positions) -> list[Label | None]:
        """Labels of distinct positions that have legal moves, stored shard by shard."""
        keys: list[bytes] = as_keys(positions).tolist()
        with open_store(self._store, self.engine, self._search.nodes) as store:
            found = store.get(keys)
            missing = [index for index, key in enumerate(keys) if key not in found]
            fens = to_fens(positions[missing])
            size = max(
                1, min(200, SHARD_NODES // self._search.nodes, len(fens) // core_count() // 4)
            )
            shards = [fens[start : start + size] for start in range(0, len(fens), size)]
            task = functools.partial(_label_shard, self._search, self.engine)
            with progress(self.name, len(fens)) as advance:
                for number, labels in run_shards(task, shards):
                    new = {}
                    for row, label in enumerate(labels, number * size):
                        if label is None:
                            warn(f"{self.engine} failed {ATTEMPTS} times on {fens[row]}.")
                        else:
                            new[keys[missing[row]]] = label
                    store.put(new)
                    found.update(new)
                    self.searched += len(labels)
                    advance(len(labels))
        return [found.get(key) for key in keys]

    def evaluate(self, positions: Positions) -> Evaluation:
        unique, inverse = distinct(positions)
        score, pawns, mate_in = np.full((3, len(unique)), np.nan)
        moves = np.zeros(len(unique), np.uint16)
        rows = np.flatnonzero(rules.playable(unique))
        ended = rules.degree(unique[rows]) == 0

        over = rows[ended]
        winner = rules.in_check(unique[over]) * np.where(white_to_move(unique[over]), -1, 1)
        score[over], pawns[over] = (winner + 1) / 2, winner * CHECKMATE_PAWNS
        mate_in[over[winner != 0]] = 0

        live = rows[~ended]
        try:
            labels = self._labels(unique[live])
        except KeyboardInterrupt:
            close_engines()  # so that the program need not wait for a long search
            raise
        table = np.array([label or (None, None, 0) for label in labels], float).reshape(-1, 3)
        centipawns, mate, moves[live] = table.T
        mates, mate_in[live] = ~np.isnan(mate), mate
        pawns[live] = np.where(mates, mate_pawns(mate), centipawns / 100)
        score[live] = np.where(
            mates, lichess_score(pawns[live], clip=np.inf), lichess_score(pawns[live])
        )
        return Evaluation(score[inverse], pawns[inverse], moves[inverse], mate_in[inverse])
