"""Any UCI engine as an evaluator: one process per core, in front of the label store."""

import functools
import os
import socket
import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Unpack

import chess
import numpy as np

from chessworth.board import rules
from chessworth.board.notation import from_move, to_fens
from chessworth.board.position import Positions, as_keys, distinct, white_to_move
from chessworth.compute.errors import ChessworthError
from chessworth.compute.executors import core_count, run_shards
from chessworth.compute.progress import note, progress, warn
from chessworth.evaluators.arguments import Uci
from chessworth.evaluators.identity import names_missing_file
from chessworth.evaluators.locate import find_stockfish
from chessworth.evaluators.probe import LONGER, probe
from chessworth.evaluators.protocol import Evaluation, lichess_score, mate_pawns
from chessworth.evaluators.settings import EngineSettings
from chessworth.evaluators.store import Label, Labels, open_store
from chessworth.evaluators.uci import (
    START_TIMEOUT,
    Answer,
    EngineFailure,
    EngineTimeout,
    Launch,
    borrow,
    close_engines,
)
from chessworth.evaluators.uci_options import chosen_values

ATTEMPTS = 3
"""Fresh engines that may fail on one position before it is given up."""
MAX_GIVEN_UP = 3
"""Positions given up in one shard before the engine itself is held to be broken."""
SHARD_NODES = 200_000
"""Work in a shard, well under a second's: the most that a crash can lose on each core."""
SAMPLE = 40
"""Labels that an engine must reproduce, to adopt those stored under its name alone."""
DEPTH_TIMEOUT = 120.0
CHECKMATE_PAWNS = 21.0
_NO_SCORE = "gave no score or no move, as an engine may when its limit is too low"


@dataclass(frozen=True)
class _Search:
    """All that a worker needs to know, here or on another machine."""

    path: Path | None
    nodes: int
    depth: int | None
    options: tuple[tuple[str, str], ...]
    timeout: float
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


def _positions(keys: list[bytes]) -> Positions:
    return np.frombuffer(b"".join(keys), np.uint64).reshape(-1, 8)


def _as_label(fen: str, answer: Answer) -> Label:
    sign = 1 if " w " in fen else -1
    centipawns, mate, move = answer
    code = from_move(chess.Move.from_uci(move))
    return Label(centipawns and sign * centipawns, mate and sign * mate, code)


def _label_shard(search: _Search, name: str, identity: str, fens: list[str]) -> list[Label | str]:
    """A label for each position, or what the engine did instead."""
    labels: list[Label | str] = []
    failures: Counter[int] = Counter()
    while len(labels) < len(fens):
        if not threading.main_thread().is_alive():
            raise KeyboardInterrupt  # the program is ending: start no engine
        try:
            with borrow(search.launch(), max(START_TIMEOUT, search.timeout)) as engine:
                if (engine.name, engine.identity) != (name, identity):
                    if search.host == (socket.gethostname(), os.getpid()):
                        raise ChessworthError(
                            f"{name}, or a file that it reads, has changed during the run. Run "
                            "again; if it writes to that file, switch that off with --option."
                        )
                    other = "another build of it, or other files" if engine.name == name else ""
                    raise ChessworthError(
                        f"This run uses {name}, but a worker on {socket.gethostname()} has "
                        f"{other or engine.name}. Install the same engine there, or stop that "
                        "worker."
                    )
                for answer in engine.search(fens[len(labels) :], search.limit, search.timeout):
                    labels.append(_as_label(fens[len(labels)], answer) if answer else _NO_SCORE)
        except EngineFailure as failure:
            failures[len(labels)] += 1
            slow = isinstance(failure, EngineTimeout)
            if failures[len(labels)] == ATTEMPTS:
                labels.append(f"{failure}, {ATTEMPTS} times" + (f"; {LONGER}" if slow else ""))
            if list(failures.values()).count(ATTEMPTS) == MAX_GIVEN_UP:
                raise ChessworthError(
                    f"{name} keeps failing. On {fens[len(labels) - 1]} it {labels[-1]}."
                ) from None
    return labels


class Engine:
    """A UCI engine at a limit. A label depends on its `identity`, the limit and the position.

    With no `path` it is Stockfish, found on each machine by `find_stockfish`. With no `store`
    nothing is kept between calls. Mate and stalemate are answered by the rules. A position that
    is not playable never reaches the engine and stays unknown; so does one that keeps crashing
    or hanging it, with a warning. A bad option, or a limit that the engine ignores, is a
    ChessworthError at once.
    """

    def __init__(
        self, path: Path | None = None, *, nodes: int, store: Path | None = None, **uci: Unpack[Uci]
    ) -> None:
        if not 1 <= nodes < 2**53:
            raise ChessworthError(f"The node limit is {nodes}. Give a number such as 10000.")
        settings = EngineSettings.of(uci)
        depth, options = settings.depth, tuple(settings.options.items())
        timeout = settings.timeout or (DEPTH_TIMEOUT if depth else 20 + nodes / 10_000)
        self._search = _Search(path and path.absolute(), nodes, depth, options, timeout)
        self._store, launch = store, self._search.launch()
        with borrow(launch, max(START_TIMEOUT, timeout)) as process:
            for name, value in process.values.items():
                if names_missing_file(process.declared[name.lower()], value, launch.path):
                    warn(f"the option {name} names {value}, which does not exist.")
                if name.lower().endswith("threads") and value not in ("0", "1"):
                    warn(f"with {name}={value}, a search may not repeat. One engine runs per core.")
            probe(process, nodes, depth, settings.timeout or START_TIMEOUT)
        usual = {option.name: option.default for option in process.declared.values()}
        usual |= chosen_values(process.declared, launch.hash_mb, (), process.name)
        changes = ", ".join(f"{k}={v}" for k, v in process.values.items() if v != usual[k])
        self._may_adopt = not (changes or depth)
        self.engine, self.identity = process.name, process.identity
        limit = f"depth {depth}" if depth else f"{nodes:,} node{'s' * (nodes > 1)}"
        self.name = f"{self.engine}{f' ({changes})' if changes else ''}, {limit}"
        self.searched = 0
        """Positions sent to the engine so far; those found in the store do not count."""

    def _searches(self, keys: list[bytes]) -> Iterator[dict[bytes, Label | str]]:
        fens = to_fens(_positions(keys))
        size = max(1, min(200, SHARD_NODES // self._search.effort, len(fens) // core_count() // 4))
        shards = [fens[start : start + size] for start in range(0, len(fens), size)]
        task = functools.partial(_label_shard, self._search, self.engine, self.identity)
        with progress(self.name, len(fens)) as advance:
            for number, labels in run_shards(task, shards):
                yield dict(zip(keys[number * size : (number + 1) * size], labels, strict=True))
                advance(len(labels))

    def _adopt(self, store: Labels, wanted: list[bytes]) -> bool:
        """Take over the labels that the first release kept by name, if they prove to be ours."""
        older = store.unclaimed(self.engine, self._search.nodes) if self._may_adopt else None
        if older is None or not (useful := older.get(wanted)):
            return False
        sample = dict(list(useful.items())[:: 1 + len(useful) // (SAMPLE // 2)])
        sample |= older.sample(SAMPLE - len(sample))
        found = {k: label for shard in self._searches(list(sample)) for k, label in shard.items()}
        store.settle(older, adopt=found == sample)
        if found != sample:
            note(f"Older labels under the name {self.engine} are another program's; not used.")
        return found == sample

    def _labels(self, positions: Positions) -> list[Label | None]:
        """Labels of distinct positions that have legal moves, stored shard by shard."""
        keys: list[bytes] = as_keys(positions).tolist()
        depth, failed = self._search.depth, 0
        engine = f"{self.engine} {self.identity}" + (f" depth {depth}" if depth else "")
        with open_store(self._store, engine, 0 if depth else self._search.nodes) as store:
            found = store.get(keys)
            if self._adopt(store, [key for key in keys if key not in found]):
                found = store.get(keys)
            for shard in self._searches([key for key in keys if key not in found]):
                new = {key: label for key, label in shard.items() if isinstance(label, Label)}
                store.put(new)
                found.update(new)
                self.searched += len(shard)
                for key in shard.keys() - new.keys():
                    if (failed := failed + 1) <= MAX_GIVEN_UP:
                        warn(f"on {to_fens(_positions([key]))[0]}, {self.engine} {shard[key]}.")
        if failed > MAX_GIVEN_UP:
            warn(f"{self.engine} left {failed:,} of {len(keys):,} positions without a value.")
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
