"""Find where a piece belongs."""

from pathlib import Path
from typing import Unpack

from chessworth.board.notation import parse_fen
from chessworth.board.tactics import occupied_square
from chessworth.compute.errors import ChessworthError
from chessworth.compute.outputs import output_file
from chessworth.evaluators.arguments import Uci
from chessworth.evaluators.protocol import Evaluator
from chessworth.evaluators.rules import ending, with_rules
from chessworth.lab.evaluators import open_evaluator
from chessworth.pages.html.pictures import PICTURE_SUFFIXES, save_picture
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
    force: bool = False,
    **uci: Unpack[Uci],
) -> Placement:
    """What the piece on `square`, such as "b3", would gain on each free square, and its best ones.

    `out` is a picture to write, ending in .html or .svg; `force` replaces a file that is not
    chessworth's. Raises ChessworthError for an impossible FEN, a finished game, a square with no
    piece on it, or a position that the evaluator lacks.
    """
    board = parse_fen(fen)
    home = occupied_square(board, square)
    if over := ending(board):
        raise ChessworthError(f"{board.fen()} has ended by {over}. Give an earlier position.")
    with output_file(out, PICTURE_SUFFIXES, force=force) as path:
        judge = open_evaluator(evaluator, nodes=nodes, cache=cache, **uci)
        found = place_piece(board, home, with_rules(judge))
        if path:
            save_picture(path, page.title(found), page.body(found), [page.gain_board(found)])
    return found
