"""Evaluate positions with an engine, a tablebase, a table, a net or a saved model."""

import math
import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import chess
import numpy as np

from chessworth.board.position import Positions
from chessworth.compute.bundled import user_folder
from chessworth.compute.errors import ChessworthError
from chessworth.compute.progress import note, progress
from chessworth.evaluators.arguments import Uci
from chessworth.evaluators.engine import Engine
from chessworth.evaluators.exact import Syzygy
from chessworth.evaluators.judging import MoveValue, move_values
from chessworth.evaluators.lookahead import Lookahead
from chessworth.evaluators.protocol import Evaluation, Evaluator, complete
from chessworth.evaluators.rules import RuledEvaluator, late_clocks, with_rules
from chessworth.evaluators.settings import EngineSettings
from chessworth.evaluators.table import LabelTable
from chessworth.lab.references import locate, names_a_model
from chessworth.labelled.fens import parse_fens
from chessworth.search.shipped.named import TABLE_NAMES, load_net, load_table, origin

DEFAULT_NODES = 10_000
_BUILT_IN = "nnue", *TABLE_NAMES
_STEP = 20_000
_SHOW_PROGRESS = Engine, Syzygy


@dataclass(frozen=True)
class PositionValue:
    """White's expected score (0 to 1), and advantage in pawns where the evaluator has one."""

    fen: str
    score: float
    pawns: float | None
    moves: list[MoveValue] | None = None
    """Every legal move, best first for the side to move, if they were asked for."""


def user_store() -> Path:
    """The label store of one-off commands, in CHESSWORTH_CACHE or the user's cache folder."""
    return user_folder() / "labels.sqlite"


def open_evaluator(
    name: str | Path | Evaluator = "stockfish",
    *,
    nodes: int = DEFAULT_NODES,
    cache: bool = True,
    **uci: Unpack[Uci],
) -> RuledEvaluator:
    """Turn a name, a path or your own evaluator into one that obeys the rules of chess.

    A name is "stockfish", "nnue" for the package's net, or that of a piece-square table. A path is
    a UCI engine, a folder of Syzygy tables, a label table or a saved model, which may also be
    FOLDER@REVISION or an MLflow URI such as models:/context@champion. The rest applies to
    engines: `nodes`; `cache`, to keep labels in the user's cache folder; UCI `options` by name; a
    `timeout` in seconds a position; and `engine_depth`, which replaces `nodes`.
    """
    settings = EngineSettings.of(uci)
    if not isinstance(name, str | Path):
        return with_rules(name)
    store = user_store() if cache else None
    if name == "stockfish":
        return Engine(nodes=nodes, store=store, **uci)
    if program := _program(name):
        return Engine(program, nodes=nodes, store=store, **uci)
    evaluator = _open_built_in(name) or _open_path(name)
    if settings.options or settings.depth:
        raise ChessworthError(f"{name} is no engine. Leave out the engine's options and depth.")
    return with_rules(evaluator)


def open_engine(name: str | Path, *, nodes: int, cache: bool, **uci: Unpack[Uci]) -> Engine:
    """`open_evaluator`, for work that needs a search and its best moves."""
    engine = open_evaluator(name, nodes=nodes, cache=cache, **uci)
    if not isinstance(engine, Engine):
        raise ChessworthError(
            f"{name} cannot name better moves. Give `stockfish` or another UCI engine."
        )
    return engine


def _program(name: str | Path) -> Path | None:
    """The UCI engine that a path or a command stands for, if it does."""
    path = Path(name).expanduser()
    if name in _BUILT_IN or path.is_dir():
        return None
    if path.is_file():
        return None if _is_table(path) else path
    found = shutil.which(path)
    return Path(found) if found else None


def _open_built_in(name: str | Path) -> Evaluator | None:
    """The package's net, which settles captures first, or a table. A note says whose it is."""
    if name not in _BUILT_IN:
        return None
    if name == "nnue":
        from chessworth.search.analysis import Quiescence

        note("The net nnue is the package's.")
        return Quiescence(load_net())
    note(f"The table {name} is {origin(str(name))}.")
    return load_table(name)


def _open_path(name: str | Path) -> Evaluator:
    path = Path(name).expanduser()
    if names_a_model(name) or names_a_model(path):
        from chessworth.lab.models import load_evaluator

        located = locate(name)
        with located.plugins():
            return load_evaluator(located.folder, located.name)
    if path.is_dir():
        return _open_folder(path)
    if path.is_file():
        return LabelTable(path)
    raise ChessworthError(
        f"There is no evaluator {str(name)!r}. Give stockfish, {', '.join(_BUILT_IN)}, or the path "
        "of a UCI engine, a folder of Syzygy tables, a label table or a saved model."
    )


def _open_folder(path: Path) -> Evaluator:
    if not any(path.glob("*.rtbw")):
        if models := sorted([*path.glob("*/model.json"), *path.glob("*/*/model.json")]):
            raise ChessworthError(f"{path} holds models. Name one, such as {models[0].parent}.")
        if any(path.glob("*.npz")):
            raise ChessworthError(
                f"{path} is a saved model that lacks its model.json. Copy the whole folder "
                "again, or restore it with `dvc checkout` or `dvc repro`."
            )
    return Syzygy(path)


def _is_table(path: Path) -> bool:
    # On some disks every file is marked as a program, so a table's name counts for more.
    return bool({".csv", ".tsv", ".txt"} & set(path.suffixes)) or not os.access(path, os.X_OK)


def evaluate(
    fens: str | Iterable[str],
    *,
    evaluator: str | Path | Evaluator = "stockfish",
    nodes: int = DEFAULT_NODES,
    cache: bool = True,
    moves: bool = False,
    plies: int = 0,
    **uci: Unpack[Uci],
) -> list[PositionValue]:
    """Evaluate one FEN or several, in order. `moves` adds the value of every legal move.

    `plies` gives the minimax value of the evaluator over every line of so many moves. A listed
    move counts as the first of them.

    Raises ChessworthError for an impossible FEN, a position that the evaluator cannot answer, or
    a search that is too large.
    """
    texts, positions = parse_fens([fens] if isinstance(fens, str) else list(fens))
    judge = open_evaluator(evaluator, nodes=nodes, cache=cache, **uci)
    return position_values(texts, positions, judge, moves, plies)


def position_values(
    fens: list[str], positions: Positions, judge: RuledEvaluator, moves: bool, plies: int = 0
) -> list[PositionValue]:
    """`evaluate`, for what `parse_fens` gives."""
    if plies:
        at_root: RuledEvaluator = Lookahead(judge, plies)
        judge = Lookahead(judge, plies - 1)  # for the positions after a move
    else:
        at_root = judge if isinstance(judge, _SHOW_PROGRESS) else _InSteps(judge)
    result = complete(at_root.evaluate(positions, late_clocks(fens)), at_root, positions)
    lists: list[list[MoveValue] | None] = [None] * len(fens)
    if moves:
        with progress("Valuing moves", len(fens)) as advance:
            for row, fen in enumerate(fens):
                lists[row] = move_values(chess.Board(fen), judge)
                advance(1)
    pawns = [None if math.isnan(value) else value for value in result.pawns.tolist()]
    return list(map(PositionValue, fens, result.score.tolist(), pawns, lists))


class _InSteps(RuledEvaluator):
    """An evaluator that shows its progress."""

    def __init__(self, evaluator: RuledEvaluator) -> None:
        self.name = evaluator.name
        self._evaluator = evaluator

    def evaluate_unfinished(self, positions: Positions) -> Evaluation:
        found = Evaluation.unknown(len(positions))
        with progress("Evaluating", len(positions)) as advance:
            for rows in np.array_split(np.arange(len(positions)), 1 + len(positions) // _STEP):
                found.put(rows, self._evaluator.evaluate_unfinished(positions[rows]))
                advance(len(rows))
        return found
