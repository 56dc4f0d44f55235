"""The move that a user names: by its number in a game, or written out after a FEN."""

import re
from pathlib import Path

import chess

from chessworth.board.notation import parse_fen
from chessworth.compute.errors import ChessworthError

_MOVE_NUMBER = re.compile(r"(\d{1,5})\s*(?:(\.\.\.|…|b)|\.|w|)", re.IGNORECASE)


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
