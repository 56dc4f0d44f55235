"""Any UCI engine as an evaluator: one process per core, in front of the label store."""

import functools
import hashlib
import itertools
import math
import os
import socket
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeAlias, Unpack

import chess
import numpy as np
from numpy.typing import NDArray

from chessworth.board.notation import from_boards, from_move, to_fens
from chessworth.board.position import KINGS, Positions, as_keys, distinct
from chessworth.board.rules import playable
from chessworth.compute.errors import ChessworthError
from chessworth.compute.executors import core_count, run_shards
from chessworth.compute.progress import note, progress, warn
from chessworth.evaluators.arguments import Uci
from chessworth.evaluators.protocol import Evaluation, check_missing, lichess_score, mate_pawns
from chessworth.evaluators.rules import RuledEvaluator, final_scores
from chessworth.evaluators.settings import EngineSettings, find_stockfish
from chessworth.evaluators.store import Label, Labels, open_store
from chessworth.evaluators.uci import (
    LONGER,
    START_TIMEOUT,
    Answer,
    EngineFailure,
    EngineTimeout,
    Launch,
    UciProcess,
    borrow,
    close_engines,
    probe,
)
from chessworth.evaluators.uci_options import chosen_values

Requests: TypeAlias = dict[bytes, str]
"""By key in the label store, what follows UCI's `position fen`."""

ATTEMPTS = 3
"""Fresh engines that may fail on one position before it is given up."""
MAX_GIVEN_UP = 3
"""Positions given up in one shard before the engine itself is held to be broken."""
SHARD_NODES = 200_000
"""Work in a shard, well under a second's: the most that a crash can lose on each core."""
SAMPLE = 40
"""Labels that an engine must reproduce, to adopt those stored under its name alone."""
DEPTH_TIMEOUT = 120.0
BLOCK = 1000
"""Positions that share one `ucinewgame` in `evaluate_in_blocks`."""
_CASTLING = {"e1h1": "e1g1", "e1a1": "e1c1", "e8h8": "e8g8", "e8a8": "e8c8"}
_NO_SCORE = "gave no score or no move. An engine may at a low limit, so try more nodes"


@dataclass(frozen=True)
class _Search:
    """All that a worker needs to know, here or on another machine."""

    path: Path | None
    nodes: int
    depth: int | None
    options: tuple[tuple[str, str], ...]
    timeout: float
    clear_each: bool = True
    """Whether the engine is cleared before each position of a shard, or only before the first."""
    host: tuple[str, int] = field(default_factory=lambda: (socket.gethostname(), os.getpid()))

    @property
    def limit(self) -> str:
        return f"depth {self.depth}" if self.depth else f"nodes {self.nodes}"

    @property
    def effort(self) -> int:
        """Nodes a position; for a depth, a rough guess."""
        return 100 << min(self.depth, 30) if self.depth else self.nodes

    def launch(self) -> Launch:
        # The hash is cleared for every position, which short searches must be able to afford.
        hash_mb = 1 if self.effort <= 50_000 else 16
        return Launch(self.path or find_stockfish(), hash_mb, self.options)


@functools.cache
def _move_code(uci: str) -> int:
    return from_move(chess.Move.from_uci(uci))


def _as_label(fen: str, answer: Answer) -> Label:
    start, _, moves = fen.partition(" moves ")
    white_to_move = (" w " in start) == (len(moves.split()) % 2 == 0)
    sign = 1 if white_to_move else -1
    centipawns, mate, move = answer
    return Label(centipawns and sign * centipawns, mate and sign * mate, _move_code(move))


def _with_standard_castling(positions: Positions, codes: NDArray[np.uint16]) -> NDArray[np.uint16]:
    """Some engines write castling as the king's move onto its rook."""
    for written, meant in _CASTLING.items():
        by_king = positions[:, KINGS] & chess.BB_SQUARES[chess.parse_square(written[:2])] != 0
        codes[by_king & (codes == _move_code(written))] = _move_code(meant)
    return codes


def _as_evaluation(positions: Positions, labels: Sequence[Label | None]) -> Evaluation:
    table = np.array([label or (None, None, 0) for label in labels], float).reshape(-1, 3)
    centipawns, mate, codes = table.T
    mates = ~np.isnan(mate)
    pawns = np.where(mates, mate_pawns(mate), centipawns / 100)
    score = np.where(mates, lichess_score(pawns, clip=np.inf), lichess_score(pawns))
    moves = _with_standard_castling(positions, codes.astype(np.uint16))
    return Evaluation(score, pawns, moves, mate)


def _fen_and_moves(board: chess.Board) -> str:
    """The position after the last capture or pawn move, and the moves since."""
    recent = board.copy(stack=board.halfmove_clock)
    start = recent.root()
    start.fullmove_number = 1
    moves = " ".join(move.uci() for move in recent.move_stack)
    return f"{start.fen()} moves {moves}" if moves else start.fen()


def _check_same_engine(engine: UciProcess, search: _Search, name: str, identity: str) -> None:
    if (engine.name, engine.identity) == (name, identity):
        return
    if search.host == (socket.gethostname(), os.getpid()):
        raise ChessworthError(
            f"{name}, or a file that it reads, has changed during the run. Run again; if it "
            "writes to that file, switch that off with --option."
        )
    other = "another build of it, or other files" if engine.name == name else engine.name
    raise ChessworthError(
        f"This run uses {name}, but a worker on {socket.gethostname()} has {other}. Install the "
        "same engine there, or stop that worker."
    )


def _label_shard(search: _Search, name: str, identity: str, fens: list[str]) -> list[Label | str]:
    """A label for each position, or what the engine did instead."""
    answered: dict[int, Label | str] = {}
    given_up: dict[int, Label | str] = {}
    failures: Counter[int] = Counter()
    while rows := [row for row in range(len(fens)) if row not in answered and row not in given_up]:
        if not threading.main_thread().is_alive():
            raise KeyboardInterrupt  # the program is ending: start no engine
        try:
            with borrow(search.launch(), max(START_TIMEOUT, search.timeout)) as engine:
                _check_same_engine(engine, search, name, identity)
                asked = [fens[row] for row in rows]
                answers = engine.search(asked, search.limit, search.timeout, search.clear_each)
                for row, answer in zip(rows, answers, strict=True):
                    answered[row] = _as_label(fens[row], answer) if answer else _NO_SCORE
        except EngineFailure as failure:
            row = next(row for row in rows if row not in answered)
            failures[row] += 1
            if failures[row] == ATTEMPTS:
                advice = f"; {LONGER}" if isinstance(failure, EngineTimeout) else ""
                given_up[row] = f"{failure}, {ATTEMPTS} times{advice}"
            if len(given_up) == MAX_GIVEN_UP:
                message = f"{name} keeps failing. On {fens[row]} it {given_up[row]}."
                raise ChessworthError(message) from None
            if not search.clear_each:
                answered.clear()  # each label depends on those before it, so start again
    return [label for _, label in sorted((answered | given_up).items())]


class Engine(RuledEvaluator):
    """A UCI engine at a limit. A label depends on its `identity`, the limit and the position.

    With no `path` it is Stockfish, found on each machine by `find_stockfish`. With no `store`
    nothing is kept between calls. A position that is not playable never reaches the engine and
    stays unknown. So does one that gets no score, or keeps crashing or hanging the engine, with a
    warning; more than 1% of those is a ChessworthError. A bad option, or a limit that the engine
    ignores, is one at once.
    """

    searches = True

    def __init__(
        self, path: Path | None = None, *, nodes: int, store: Path | None = None, **uci: Unpack[Uci]
    ) -> None:
        if not 1 <= nodes < 2**53:
            raise ChessworthError(f"The node limit is {nodes}. Give a number such as 10000.")
        settings = EngineSettings.of(uci)
        depth, options = settings.depth, tuple(settings.options.items())
        timeout = settings.timeout or (DEPTH_TIMEOUT if depth else 20 + nodes / 10_000)
        self._search = _Search(path and path.absolute(), nodes, depth, options, timeout)
        self._store, self._uci = store, uci
        launch = self._search.launch()
        with borrow(launch, max(START_TIMEOUT, timeout)) as process:
            for name, value in process.values.items():
                if name.lower().endswith("threads") and value not in ("0", "1"):
                    warn(f"with {name}={value}, a search may not repeat. One engine runs per core.")
            probe(process, nodes, depth, settings.timeout or START_TIMEOUT)
        defaults = {option.name: option.default for option in process.declared.values()}
        defaults |= chosen_values(process.declared, launch.hash_mb, (), process.name)
        changes = ", ".join(f"{k}={v}" for k, v in process.values.items() if v != defaults[k])
        self._may_adopt = not (changes or depth)
        self.engine, self.identity = process.name, process.identity
        limit = f"depth {depth}" if depth else f"{nodes:,} node{'s' * (nodes > 1)}"
        self.name = f"{self.engine}{f' ({changes})' if changes else ''}, {limit}"
        self.searched = 0
        """Positions sent to the engine so far; those found in the store do not count."""
        self._asked = 0
        self._failed: set[bytes] = set()
        self._scaled: dict[float, Engine] = {1: self}

    def scaled(self, factor: float) -> "Engine":
        """This engine at so many times its node limit, or at a depth to match."""
        if factor not in self._scaled:
            path, depth, uci = self._search.path, self._search.depth, self._uci.copy()
            if depth:
                uci["engine_depth"] = max(depth + round(math.log2(factor)), 1)
            nodes = max(round(self._search.nodes * factor), 1)
            self._scaled[factor] = Engine(path, nodes=nodes, store=self._store, **uci)
        return self._scaled[factor]

    def evaluate_unfinished(self, positions: Positions) -> Evaluation:
        unique, inverse = distinct(positions)
        legal = playable(unique)
        keys = as_keys(unique[legal]).tolist()
        labels = self._labels(dict(zip(keys, to_fens(unique[legal]), strict=True)))
        found = Evaluation.unknown(len(unique))
        found.put(legal, _as_evaluation(unique[legal], [labels.get(key) for key in keys]))
        return found.take(inverse)

    def evaluate_with_history(self, boards: Sequence[chess.Board]) -> Evaluation:
        """The engine is told the clock and the moves, which are then the label's key."""
        positions = from_boards(boards)
        legal = playable(positions)
        fens = [_fen_and_moves(board) for board in itertools.compress(boards, legal)]
        labels = self._labels({fen.encode(): fen for fen in fens})
        found = Evaluation.unknown(len(boards))
        found.put(legal, _as_evaluation(positions[legal], [labels.get(f.encode()) for f in fens]))
        return found

    def evaluate_in_blocks(self, positions: Positions, size: int = BLOCK) -> Evaluation:
        """Evaluate fixed blocks of `size` positions, with the engine cleared once for each.

        At one ply that is over twice as fast. A label then depends on the positions before it in
        its block, so it is stored under the block's digest and never under its position.
        """
        found = Evaluation.of_results(final_scores(positions))
        live = ~found.known & playable(positions)
        searched, blocks = positions[live], []
        for start in range(0, len(searched), size):
            block = searched[start : start + size]
            digest = hashlib.sha256(block.tobytes()).digest()[:16]
            blocks.append({digest + row.to_bytes(4): fen for row, fen in enumerate(to_fens(block))})
        keys = [key for block in blocks for key in block]
        self._asked += len(keys)
        with self._open_store(" in blocks") as store:
            labels = store.get(keys)
            missing = [block for block in blocks if not block.keys() <= labels.keys()]
            labels |= self._search_and_keep(missing, store, clear_each=False)
        found.put(live, _as_evaluation(searched, [labels.get(key) for key in keys]))
        return found

    def _open_store(self, kind: str = "") -> AbstractContextManager[Labels]:
        depth = self._search.depth
        engine = f"{self.engine} {self.identity}" + (f" depth {depth}" if depth else "")
        return open_store(self._store, engine + kind, 0 if depth else self._search.nodes)

    def _labels(self, requests: Requests) -> dict[bytes, Label]:
        """From the store where it has them, and else from a search."""
        self._asked += len(requests)
        with self._open_store() as store:
            labels = store.get(list(requests))
            if self._adopt(store, [key for key in requests if key not in labels]):
                labels = store.get(list(requests))
            missing = {key: fen for key, fen in requests.items() if key not in labels}
            return labels | self._search_and_keep(self._shards(missing), store)

    def _shards(self, requests: Requests) -> list[Requests]:
        for_every_core = len(requests) // core_count() // 4
        size = max(1, min(200, SHARD_NODES // self._search.effort, for_every_core))
        items = list(requests.items())
        return [dict(items[start : start + size]) for start in range(0, len(items), size)]

    def _answers(
        self, shards: list[Requests], clear_each: bool = True
    ) -> Iterator[tuple[Requests, dict[bytes, Label | str]]]:
        """Each shard as it finishes, with what `_label_shard` gives for each key."""
        search = replace(self._search, clear_each=clear_each)
        task = functools.partial(_label_shard, search, self.engine, self.identity)
        try:
            with progress(self.name, sum(map(len, shards))) as advance:
                for number, labels in run_shards(task, [list(one.values()) for one in shards]):
                    yield shards[number], dict(zip(shards[number], labels, strict=True))
                    advance(len(labels))
        except KeyboardInterrupt:
            close_engines()  # so that the program need not wait for a long search
            raise

    def _search_and_keep(
        self, shards: list[Requests], store: Labels, clear_each: bool = True
    ) -> dict[bytes, Label]:
        """Store labels shard by shard, and stop as soon as too many positions have got none."""
        labels: dict[bytes, Label] = {}
        failed_before = len(self._failed)
        for shard, answers in self._answers(shards, clear_each):
            new = {key: label for key, label in answers.items() if isinstance(label, Label)}
            store.put(new)
            labels |= new
            self.searched += len(shard)
            for key in (key for key in shard if key not in new):
                self._failed.add(key)
                example = f"On {shard[key]}, it {answers[key]}."
                check_missing(self.name, len(self._failed), self._asked, example)
        if (failed := len(self._failed) - failed_before) > 0:
            warn(f"{self.name} left {failed:,} of the positions without a value. {example}")
        return labels

    def _adopt(self, store: Labels, wanted: list[bytes]) -> bool:
        """Take over the labels that the first release kept by name, if they prove to be ours."""
        older = store.unclaimed(self.engine, self._search.nodes) if self._may_adopt else None
        if older is None or not (useful := older.get(wanted)):
            return False
        sample = dict(list(useful.items())[:: 1 + len(useful) // (SAMPLE // 2)])
        sample |= older.sample(SAMPLE - len(sample))
        fens = to_fens(np.frombuffer(b"".join(sample), np.uint64).reshape(-1, 8))
        found: dict[bytes, Label | str] = {}
        for _, answers in self._answers(self._shards(dict(zip(sample, fens, strict=True)))):
            found |= answers
        store.settle(older, adopt=found == sample)
        if found != sample:
            note(f"Older labels under the name {self.engine} are another program's; not used.")
        return found == sample
