"""The page of `chessworth review`."""

import statistics
from collections import Counter
from collections.abc import Sequence
from typing import Any

import chess

from chessworth.pages.html.page import page, renderer
from chessworth.studies.coach.method.review import PieceHistory, Review, ReviewedMove
from chessworth.studies.coach.page import story, words

render = renderer(__file__)


def _frame(board: chess.Board) -> dict[str, Any]:
    """What the script draws: the pieces, and the last move's squares."""
    last = board.move_stack[-1:]
    return {
        "pieces": board.board_fen(),
        "moved": [square for move in last for square in (move.from_square, move.to_square)],
    }


def _arrow(board: chess.Board, san: str, colour: str) -> tuple[int, int, str]:
    move = board.parse_san(san)
    return move.from_square, move.to_square, colour


def _line(board: chess.Board, line: Sequence[str], frames: list[Any]) -> list[tuple[str, int]]:
    """A side line's moves, each with the index of the frame that this adds for it."""
    scratch, first = board.copy(stack=False), len(frames)
    for san in line:
        scratch.push_san(san)
        frames.append(_frame(scratch))
    return list(zip(words.numbered(board, line), range(first, len(frames)), strict=True))


def _evaluation(move: ReviewedMove) -> str:
    if draw := story.named_draw(move):
        return draw
    if move.mate is None:
        return f"{move.pawns:+.1f}"
    winner = "White" if move.chance > 50 else "Black"
    return f"{winner} mates in {abs(move.mate)}" if move.mate else "checkmate"


def _height(value: float, typical: float) -> float:
    """From the top of a chart 100 high, whose middle is the typical value."""
    return min(max(50 - 50 * (value - typical) / max(typical / 4, 1), 0), 100)


def _sparkline(piece: PieceHistory, typical: float) -> str:
    """The trend as path data, with a ply as one unit across."""
    steps, pen = [], "M"
    for ply, value in enumerate(piece.trend):
        if value is not None:
            steps.append(f"{pen}{ply} {_height(value, typical):.0f}h0")
        pen = "M" if value is None else "L"
    return "".join(steps)


def _pieces(found: Review) -> list[dict[str, Any]]:
    def typical(kind: str) -> float:
        trends = (piece.trend for piece in found.pieces if piece.piece == kind)
        values = [value for trend in trends for value in trend if value is not None]
        return max(statistics.median(values or [0]), 1)

    return [
        {
            "index": index,
            "piece": piece,
            "name": story.piece_name(piece),
            "path": _sparkline(piece, typical(piece.piece)),
        }
        for index, piece in enumerate(found.pieces)
    ]


def review_page(found: Review) -> str:
    board = chess.Board(found.fen)
    frames, moves = [_frame(board)], []
    side_frames: list[Any] = []
    for move in found.moves:
        if move.judgement:  # both arrows belong to the position before the move
            frames[-1]["arrows"] = [
                _arrow(board, move.san, words.PLAYED),
                _arrow(board, move.best, words.BETTER),
            ]
        entry = {
            "move": move,
            "label": words.numbered(board, [move.san])[0] + story.mark(move),
            "fen": board.fen(),
            "cost": story.cost(move),
            "mark": story.mark(move),
            "evaluation": _evaluation(move),
            "clock": move.clock is not None and words.clock_time(move.clock),
            "line": _line(board, move.line, side_frames) if move.judgement else [],
        }
        board.push_san(move.san)
        moves.append(entry | {"refutation": _line(board, move.refutation, side_frames)})
        frames.append(_frame(board))
    tracks = [
        {"squares": [s and chess.parse_square(s) for s in piece.squares], "values": piece.trend}
        for piece in found.pieces
    ]
    body = render(
        "review.html",
        found=found,
        moves=moves,
        turns=story.turning_points(found),
        changes=story.piece_changes(found),
        counts=Counter((move.colour, move.judgement) for move in found.moves),
        chances=[found.chance, *(move.chance for move in found.moves)],
        pieces=_pieces(found),
        data={"frames": frames, "sideFrames": side_frames, "pieces": tracks},
    )
    return page(f"{found.white} – {found.black}, {found.result}", body)
