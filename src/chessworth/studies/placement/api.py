"""Find where a piece belongs."""

from pathlib import Path
from typing import Unpack

from chessworth.board.notation import parse_fen
from chessworth.board.tactics import occupied_square
from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.arguments import Uci
from chessworth.evaluators.protocol import Evaluator
from chessworth.lab.evaluators import open_evaluator
from chessworth.pages.html.pictures import save_picture
from chessworth.studies.placement import page
from chessworth.studies.placement.method import Placement, place_piece

NODES = 20_000


def place(
    fen: str,
    square: str,
    *,
    evaluator: str | Path | Evaluator = "stockfish",
    nodes: int = NODES,
    cache: bool = True,
    out: str | Path | None = None,
    **uci: Unpack[Uci],
) -> Placement:
    """What the piece on `square`, such as "b3", would gain on each free square, the best first.

    `out` is a picture to write, ending in .html or .svg. Raises ChessworthError for an impossible
    FEN, a finished game, a square with no piece on it, or a position that the evaluator lacks.
    """
    board = parse_fen(fen)
    home = occupied_square(board, square)
    if not any(board.legal_moves):
        end = "checkmate" if board.is_check() else "stalemate"
        raise ChessworthError(f"{board.fen()} is {end}. Give an earlier position.")
    path = None if out is None else Path(out).expanduser()
    if path and (path.suffix.lower() not in (".html", ".htm", ".svg") or path.is_dir()):
        raise ChessworthError(f"Cannot write {path}. Name a file ending in .html or .svg.")
    found = place_piece(board, home, open_evaluator(evaluator, nodes=nodes, cache=cache, **uci))
    if path:
        save_picture(path, page.title(found), page.body(found), [page.gain_board(found)])
    return found
