"""Explain an evaluation piece by piece, with Shapley values."""

import re
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import chess

from chessworth.board.notation import parse_fen
from chessworth.compute.atomic import to_json, write_text
from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.protocol import Evaluator
from chessworth.lab.evaluators import open_evaluator
from chessworth.studies.shapley.method.contrast import Contrast, compare_evaluators, contrast_move
from chessworth.studies.shapley.method.explanation import Explanation, explain_board
from chessworth.studies.shapley.settings import Sampling

NODES = 1000
BUDGET = 4096

_MOVE_NUMBER = re.compile(r"(\d{1,5})\s*(?:(\.\.\.|…|b)|\.|w|)", re.IGNORECASE)


def _writer(out: str | Path | None) -> Callable[[Explanation | Contrast], None]:
    """What saves a result. A bad name is refused now, before the work."""
    if out is None:
        return lambda result: None
    from chessworth.studies.shapley.page.position import explanation_page, values_board

    formats: dict[str, Callable[[Explanation | Contrast], str]] = {
        ".html": explanation_page,
        ".svg": values_board,
        ".json": lambda result: to_json(asdict(result)) + "\n",
    }
    path = Path(out).expanduser()
    if path.suffix.lower() not in formats or path.is_dir():
        raise ChessworthError(f"Cannot write {path}. Name a file ending in .html, .svg or .json.")
    return lambda result: write_text(path, formats[path.suffix.lower()](result))


def explain(
    fen: str,
    *,
    evaluator: str | Path | Evaluator = "stockfish",
    nodes: int = NODES,
    budget: int = BUDGET,
    seed: int = 0,
    cache: bool = True,
    out: str | Path | None = None,
) -> Explanation:
    """Share out White's expected score among the pieces, kings apart.

    With n such pieces the values are exact if `budget` is at least 2^n. Otherwise they are
    estimated from that many evaluations, with standard errors. `out` is an .html, .svg or .json
    file. Raises ChessworthError for an impossible FEN, or if the evaluator lacks a position.
    """
    board, save = parse_fen(fen), _writer(out)
    sampling = Sampling.checked({"budget": budget, "seed": seed})
    result = explain_board(board, open_evaluator(evaluator, nodes=nodes, cache=cache), sampling)
    save(result)
    return result


def compare_explanations(
    fen: str,
    *,
    evaluator: str | Path | Evaluator = "stockfish",
    nodes: int = NODES,
    against: str | Path | Evaluator | None = None,
    against_nodes: int | None = None,
    budget: int = BUDGET,
    seed: int = 0,
    cache: bool = True,
    out: str | Path | None = None,
) -> Contrast:
    """Explain a position with two evaluators, their largest disagreement first.

    The second is the first with `against`, `against_nodes` or both changed. See `explain`.
    """
    board, save = parse_fen(fen), _writer(out)
    sampling = Sampling.checked({"budget": budget, "seed": seed})
    if against is None and against_nodes is None:
        raise ChessworthError("There is nothing to compare. Give `against` or `against_nodes`.")
    one = open_evaluator(evaluator, nodes=nodes, cache=cache)
    other_nodes = nodes if against_nodes is None else against_nodes
    other = open_evaluator(against or evaluator, nodes=other_nodes, cache=cache)
    result = compare_evaluators(board, one, other, sampling)
    save(result)
    return result


def _numbered_move(path: Path, game: int, move: str) -> tuple[chess.Board, chess.Move]:
    from chessworth.games.reader import read_game

    if not (match := _MOVE_NUMBER.fullmatch(move)):
        raise ChessworthError(
            f"{move!r} is not a move number. Give 17 for White's 17th move, or 17... for Black's."
        )
    board, moves = read_game(path, game)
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


def explain_move(
    position: str | Path,
    move: str | int,
    *,
    game: int = 1,
    evaluator: str | Path | Evaluator = "stockfish",
    nodes: int = NODES,
    budget: int = BUDGET,
    seed: int = 0,
    cache: bool = True,
    out: str | Path | None = None,
) -> Contrast:
    """Explain a move as the change in each piece's value. `budget` holds for each position.

    Give a PGN file, its `game` counted from 1, and a move number: 17 for White's move, "17..." or
    "17b" for Black's. Or give a FEN and a move in SAN or UCI. See `explain` for the rest.
    """
    if names_a_file(position):
        board, played = _numbered_move(Path(position).expanduser(), game, str(move).strip())
    else:
        board, played = _written_move(str(position), str(move).strip())
    save, sampling = _writer(out), Sampling.checked({"budget": budget, "seed": seed})
    judge = open_evaluator(evaluator, nodes=nodes, cache=cache)
    result = contrast_move(board, played, judge, sampling)
    save(result)
    return result
