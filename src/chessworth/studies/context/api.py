"""What each piece is worth in one position."""

from dataclasses import dataclass
from pathlib import Path

import chess
import numpy as np
from markupsafe import Markup

from chessworth.board.notation import from_boards, parse_fen
from chessworth.compute.errors import ChessworthError
from chessworth.compute.outputs import output_file
from chessworth.evaluators.protocol import Evaluator, complete
from chessworth.evaluators.rules import ending
from chessworth.lab.references import locate
from chessworth.learning.saved import SavedModel, damaged
from chessworth.pages.boards import Cell, Scale, board_svg
from chessworth.pages.html.page import renderer
from chessworth.pages.html.pictures import save_picture
from chessworth.search.analysis import Quiescence, compiling
from chessworth.search.shipped.named import load_net
from chessworth.search.table import middlegame_share, read_table
from chessworth.search.worth import piece_values
from chessworth.studies.context.saved import static_net

TABLE = Path(__file__).with_name("table.csv")
"""The table that learned from the same labels as the shipped net, and so has its scale."""
TACTICAL = 0.75
"""Pawns by which settling the captures must change a value, for it to be called tactical."""
LEGEND = (
    "A piece's value is how far its side's evaluation falls without it, once captures are played "
    "out. The table gives the usual value on that square at this phase of the game."
)
TACTICAL_LEGEND = "* owes its value, or the lack of it, to a capture."

_TITLE = "What each piece is worth here"
_SCALE = Scale(-1, 1, "pawns above the table's value")

render = renderer(__file__)


@dataclass(frozen=True)
class PieceWorth:
    """Both values are in pawns, for the piece's owner."""

    square: str
    piece: str
    """Its letter in a FEN, a capital for White."""
    value: float
    """How far its side's evaluation falls without it, once captures are played out."""
    table_value: float
    """By a table on the shipped net's scale, which knows only the square and the phase."""
    tactical: bool
    """Whether captures decide the value, as when the piece hangs or guards one that would."""


@dataclass(frozen=True)
class Worth:
    fen: str
    model: str
    pawns: float
    """White's advantage, once captures are played out."""
    pieces: list[PieceWorth]
    """All but the kings: White's and then Black's, from the queen down."""


def _open_net(model: str | Path) -> Evaluator:
    if model == "nnue":
        return load_net()
    located = locate(model)
    saved = SavedModel.load(located.folder)
    if saved.study != "context":
        raise ChessworthError(
            f"{model} is a model of the study {saved.study}. Give nnue, or a context model such "
            "as models/context/nnue."
        )
    try:
        with located.plugins():
            return static_net(saved, located.name)
    except (KeyError, ValueError, TypeError, RuntimeError) as error:
        raise damaged(located.folder, error) from error


def _value_pieces(board: chess.Board, net: Evaluator) -> Worth:
    positions = from_boards([board])
    whole = Quiescence(net).evaluate_boards([board])
    pawns = float(complete(whole, net, positions).pawns[0])
    values = piece_values(net, positions)
    table = read_table(TABLE).blended(float(middlegame_share(positions)[0]))

    pieces = []
    for colour in chess.COLORS:
        for kind in range(chess.QUEEN, 0, -1):
            for square in board.pieces(kind, colour):
                settled, static = values.settled[0, square], values.static[0, square]
                own_square = square if colour else chess.square_mirror(square)
                piece = PieceWorth(
                    chess.square_name(square),
                    chess.Piece(kind, colour).symbol(),
                    value=round(float(settled), 2) + 0.0,
                    table_value=round(float(table[kind - 1, own_square]), 2),
                    tactical=bool(np.abs(settled - static) >= TACTICAL),
                )
                pieces.append(piece)
    return Worth(board.fen(), net.name, round(pawns, 2) + 0.0, pieces)


def _described(piece: PieceWorth) -> str:
    kind = chess.Piece.from_symbol(piece.piece)
    owner = chess.COLOR_NAMES[kind.color].title()
    return f"{owner}'s {chess.piece_name(kind.piece_type)} on {piece.square}"


def summary(found: Worth) -> list[str]:
    """The evaluation, and the pieces that context helps and hurts the most."""
    sentences = [f"White stands at {found.pawns:+.2f} pawns, by {found.model}."]
    quiet = [piece for piece in found.pieces if not piece.tactical]
    for choose, side, sign in ((max, "above", 1), (min, "below", -1)):
        piece = choose(quiet, key=lambda each: each.value - each.table_value, default=None)
        if piece and sign * (piece.value - piece.table_value) >= 0.1:
            sentences.append(
                f"{_described(piece)} stands furthest {side} its usual value: "
                f"{piece.value:.2f} against {piece.table_value:.2f}."
            )
    return sentences


def value_table(found: Worth) -> tuple[list[str], list[list[str]]]:
    rows = [
        [
            _described(piece) + " *" * piece.tactical,
            f"{piece.value:.2f}",
            f"{piece.table_value:.2f}",
            f"{piece.value - piece.table_value:+z.2f}",
        ]
        for piece in found.pieces
    ]
    return ["Piece", "Here", "Table", "Difference"], rows


def legend(found: Worth) -> str:
    is_tactical = any(piece.tactical for piece in found.pieces)
    return f"{LEGEND} A piece marked {TACTICAL_LEGEND}" if is_tactical else LEGEND


def _board(found: Worth) -> Markup:
    cells = {
        chess.parse_square(piece.square): Cell(
            _SCALE.colour(piece.value - piece.table_value),
            f"{piece.value:z.1f}" + "*" * piece.tactical,
            f"{_described(piece)}: {piece.value:.2f} here, {piece.table_value:.2f} in the table",
        )
        for piece in found.pieces
    }
    return board_svg(cells, _TITLE, board=chess.Board(found.fen), scale=_SCALE)


def _draw(found: Worth, path: Path) -> None:
    board, (header, rows) = _board(found), value_table(found)
    body = render(
        "worth.html",
        fen=found.fen,
        summary=summary(found),
        board=board,
        legend=legend(found),
        header=header,
        rows=rows,
    )
    save_picture(path, _TITLE, body, [board])


def worth(
    fen: str, *, model: str | Path = "nnue", out: str | Path | None = None, force: bool = False
) -> Worth:
    """Each piece's value in a position, beside its value in a piece-square table.

    `model` is `nnue`, the net in the package, or a context model. `out` is a picture to write,
    ending in .html or .svg; `force` lets it replace a file that chessworth did not write. Raises
    ChessworthError for an impossible FEN or a finished game.
    """
    board = parse_fen(fen)
    if end := ending(board):
        raise ChessworthError(f"{board.fen()} has ended by {end}. Give an earlier position.")
    with output_file(out, (".html", ".htm", ".svg"), force=force) as path:
        net = _open_net(model)
        with compiling():
            found = _value_pieces(board, net)
        if path:
            _draw(found, path)
    return found
