"""Explain an evaluation piece by piece, with Shapley values, and a move by its reasons."""

import re
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Unpack

import chess

from chessworth.board.notation import parse_fen
from chessworth.compute.atomic import write_json
from chessworth.compute.errors import ChessworthError
from chessworth.compute.outputs import output_file
from chessworth.evaluators.arguments import Uci
from chessworth.evaluators.protocol import Evaluator
from chessworth.lab.evaluators import open_evaluator
from chessworth.studies.shapley.method.explanation import (
    Contrast,
    Explanation,
    check_budget,
    compare_evaluators,
    contrast_move,
    explain_board,
)
from chessworth.studies.shapley.method.reasons import (
    MoveExplanation,
    MoveReasons,
    find_reasons,
)
from chessworth.studies.shapley.settings import Sampling

NODES = 1000
BUDGET = 4096
_MOVE_NUMBER = re.compile(r"(\d{1,5})\s*(?:(\.\.\.|…|b)|\.|w|)", re.IGNORECASE)
_SUFFIXES = ".html", ".svg", ".json"


def _numbered_move(
    path: Path, game: int, move: str, encoding: str | None
) -> tuple[chess.Board, chess.Move]:
    from chessworth.games.reader import read_game

    if not (match := _MOVE_NUMBER.fullmatch(move)):
        raise ChessworthError(
            f"{move!r} is not a move number. Give 17 for White's 17th move, or 17... for Black's."
        )
    board, moves = read_game(path, game, encoding)
    first, wanted = board.ply(), 2 * (int(match[1]) - 1) + bool(match[2])
    if not moves:
        raise ChessworthError(f"Game {game} of {path.name} has no moves. Choose another game.")
    if not first <= wanted < first + len(moves):
        low, high = (
            f"{ply // 2 + 1}{'...' * (ply % 2)}" for ply in (first, first + len(moves) - 1)
        )
        raise ChessworthError(
            f"Game {game} of {path.name} has no move {move}: choose from {low} to {high}"
        )
    for played in moves[: wanted - first]:
        board.push(played)
    return board, moves[wanted - first]


def _written_move(fen: str, move: str) -> tuple[chess.Board, chess.Move]:
    board = parse_fen(fen)
    try:
        played = board.parse_san(move.rstrip("!?"))
    except ValueError:
        try:
            played = board.parse_uci(move)
        except ValueError:
            played = chess.Move.null()
    if not played:
        raise ChessworthError(
            f"{move!r} does not name one legal move in {board.fen()}. Write it like Nbd2 or b1d2."
        )
    return board, played


def names_a_file(position: str | Path) -> bool:
    """Whether this is meant as a PGN file and not as a FEN."""
    if isinstance(position, Path) or ".pgn" in position.lower():
        return True
    return len(position) < 256 and Path(position).is_file()  # longer names raise OSError


def find_move(
    position: str | Path, move: str | int, game: int, encoding: str | None
) -> tuple[chess.Board, chess.Move]:
    """The position before the move, and the move."""
    if names_a_file(position):
        return _numbered_move(Path(position).expanduser(), game, str(move).strip(), encoding)
    return _written_move(str(position), str(move).strip())


def _save(result: Explanation | Contrast | MoveReasons, path: Path | None) -> None:
    if path and path.suffix.lower() == ".json":
        write_json(path, asdict(result))
    elif path:
        from chessworth.studies.shapley.page.position import draw

        draw(result, path)


def explain(
    fen: str,
    *,
    evaluator: str | Path | Evaluator = "stockfish",
    nodes: int = NODES,
    budget: int = BUDGET,
    seed: int = 0,
    cache: bool = True,
    out: str | Path | None = None,
    force: bool = False,
    **uci: Unpack[Uci],
) -> Explanation:
    """Share out White's expected score among the pieces, kings apart.

    With n such pieces the values are exact if `budget` is at least 2^n. Otherwise they are
    estimated from that many evaluations, with standard errors. `out` is an .html, .svg or .json
    file; one that is not as chessworth left it is replaced only with `force`. Raises
    ChessworthError for an impossible FEN, or if the evaluator lacks a position.
    """
    board = parse_fen(fen)
    sampling = Sampling.checked({"budget": budget, "seed": seed})
    with output_file(out, _SUFFIXES, force=force) as path:
        judge = open_evaluator(evaluator, nodes=nodes, cache=cache, **uci)
        result = explain_board(board, judge, sampling)
        _save(result, path)
    return result


def compare_explanations(
    fen: str,
    *,
    evaluator: str | Path | Evaluator = "stockfish",
    nodes: int = NODES,
    against: str | Path | Evaluator | None = None,
    against_nodes: int | None = None,
    against_options: Mapping[str, str | int | float | bool] | None = None,
    against_depth: int | None = None,
    budget: int = BUDGET,
    seed: int = 0,
    cache: bool = True,
    out: str | Path | None = None,
    force: bool = False,
    **uci: Unpack[Uci],
) -> Contrast:
    """Explain a position with two evaluators, their largest disagreement first.

    The second is the first with the changes that the `against` arguments name. Another evaluator
    takes over the node limit and the timeout, but no options and no depth. See `explain`.
    """
    board = parse_fen(fen)
    sampling = Sampling.checked({"budget": budget, "seed": seed})
    if (against, against_nodes, against_depth) == (None, None, None) and not against_options:
        raise ChessworthError("There is nothing to compare. Give `against` or `against_nodes`.")
    kept: Uci = uci if against is None else {}
    other_uci: Uci = {
        "options": {**(kept.get("options") or {}), **(against_options or {})},
        "timeout": uci.get("timeout"),
        "engine_depth": against_depth or (None if against_nodes else kept.get("engine_depth")),
    }
    with output_file(out, _SUFFIXES, force=force) as path:
        one = open_evaluator(evaluator, nodes=nodes, cache=cache, **uci)
        other_nodes = nodes if against_nodes is None else against_nodes
        other = open_evaluator(against or evaluator, nodes=other_nodes, cache=cache, **other_uci)
        result = compare_evaluators(board, one, other, sampling)
        _save(result, path)
    return result


def move_reasons(
    position: str | Path,
    move: str | int,
    *,
    game: int = 1,
    encoding: str | None = None,
    evaluator: str | Path | Evaluator = "stockfish",
    nodes: int = NODES,
    cache: bool = True,
    out: str | Path | None = None,
    force: bool = False,
    **uci: Unpack[Uci],
) -> MoveReasons:
    """Which pieces make a move work, or its refutation if it is a mistake, and the best line.

    Give a PGN file, its `game` counted from 1, and a move number: 17 for White's move, "17..." or
    "17b" for Black's. Or give a FEN and a move in SAN or UCI. An engine given by name searches
    each rival move with a tenth of `nodes`, and the move and its line with 10 to 150 times it.
    """
    board, played = find_move(position, move, game, encoding)
    with output_file(out, _SUFFIXES, force=force) as path:
        judge = open_evaluator(evaluator, nodes=nodes, cache=cache, **uci)
        result = find_reasons(board, played, judge)
        _save(result, path)
    return result


def explain_move(
    position: str | Path,
    move: str | int,
    *,
    game: int = 1,
    encoding: str | None = None,
    evaluator: str | Path | Evaluator = "stockfish",
    nodes: int = NODES,
    budget: int = BUDGET,
    seed: int = 0,
    cache: bool = True,
    out: str | Path | None = None,
    force: bool = False,
    on_reasons: Callable[[MoveReasons], None] | None = None,
    **uci: Unpack[Uci],
) -> MoveExplanation:
    """A move's reasons, as from `move_reasons`, and the change in each piece's Shapley value.

    `on_reasons` gets the reasons before the slower second part starts. `budget` holds for each of
    the two positions. See `explain` for the rest.
    """
    board, played = find_move(position, move, game, encoding)
    sampling = Sampling.checked({"budget": budget, "seed": seed})
    check_budget(board, sampling)
    with output_file(out, _SUFFIXES, force=force) as path:
        judge = open_evaluator(evaluator, nodes=nodes, cache=cache, **uci)
        reasons = find_reasons(board, played, judge)
        if on_reasons:
            on_reasons(reasons)
        contrast = contrast_move(board, played, judge, sampling)
        result = MoveExplanation(**vars(contrast) | vars(reasons))
        _save(result, path)
    return result
