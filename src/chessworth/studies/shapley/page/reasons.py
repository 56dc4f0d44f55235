"""A move's reasons as sentences, rows and a board, the same in a terminal and on a page."""

import chess
from markupsafe import Markup

from chessworth.board.tactics import numbered, played
from chessworth.evaluators.judging import BLUNDER, INACCURACY, MISTAKE
from chessworth.pages.boards import Cell, Scale, board_svg
from chessworth.studies.shapley.figures import piece_label
from chessworth.studies.shapley.method.reasons import MoveReasons, Reason

LISTED = 6
_JUDGEMENTS = (
    (BLUNDER, "a blunder"),
    (MISTAKE, "a mistake"),
    (INACCURACY, "an inaccuracy"),
    (2, "playable"),
)
"""By the least loss of winning chance. The first three are Lichess's."""
LEGEND = (
    "A weight, from 0 to 1, joins the piece's part in the line with how much the move's lead over "
    "the other moves depends on it."
)
_SCALE = Scale(0, 1, "weight", ("#ffffe5", "#fee391", "#fe9929", "#cc4c02"))
_MOVE, _REFUTATION = "#1b7837", "#b2182b"


def _reply(found: MoveReasons) -> str | None:
    board = chess.Board(found.fen)
    board.push_san(found.line[0])
    return found.refutation and numbered(board, board.parse_san(found.refutation))


def title(found: MoveReasons) -> str:
    """Such as "What makes 7...Nxd5 work"."""
    return f"What makes {_reply(found) or found.move} work"


def judgement_sentence(found: MoveReasons) -> str:
    board = chess.Board(found.fen)
    best = numbered(board, board.parse_san(found.best))
    if kinds := [kind for least, kind in _JUDGEMENTS if found.loss >= least]:
        answer = f", answered by {_reply(found)}" if found.refutation else ""
        cost = f"{found.loss:.0f} points of winning chance (of 100) against {best}"
        sentence = f"is {kinds[0]}{answer}: it costs {cost}"
    elif best == found.move:
        sentence = "is the best move"
    else:
        sentence = f"passes up {best}" if best.endswith("#") else f"is about as good as {best}"
    return f"{found.move} {sentence}, by {found.judge}."


def variation(found: MoveReasons) -> str:
    """Such as "7...Nxd5 8.Nf3 Nxc3"."""
    board = chess.Board(found.fen)
    words: list[str] = []
    for san in found.line:
        move = board.parse_san(san)
        words.append(numbered(board, move) if board.turn or not words else san)
        board.push(move)
    return " ".join(words)


def _part(reason: Reason) -> str:
    return "; ".join(reason.roles[:2]) or "takes no part in the line"


def table(found: MoveReasons) -> tuple[list[str], list[list[str]]]:
    """The weightiest of the pieces that take part in the line."""
    listed = [reason for reason in found.reasons if reason.roles][:LISTED]
    rows = [[piece_label(r.piece, r.square), f"{r.weight:.2f}", _part(r)] for r in listed]
    return ["Piece", "Weight", "Part"], rows


def reasons_board(found: MoveReasons) -> Markup:
    """The position before the move, with an arrow for it and one for its refutation."""
    cells = {
        chess.parse_square(reason.square): Cell(
            _SCALE.colour(reason.weight) if reason.roles else None,
            f"{reason.weight:.2f}" if reason.roles else "",
            f"{piece_label(reason.piece, reason.square)}, {reason.weight:.2f}: {_part(reason)}",
        )
        for reason in found.reasons
    }
    board = chess.Board(found.fen)
    move = board.parse_san(found.line[0])
    arrows = [(move.from_square, move.to_square, _MOVE)]
    if found.refutation:
        reply = played(board, move).parse_san(found.refutation)
        arrows.append((reply.from_square, reply.to_square, _REFUTATION))
    return board_svg(cells, title(found), board=board, scale=_SCALE, arrows=arrows)
