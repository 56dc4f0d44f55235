"""The page of `chessworth coach`."""

import math
from typing import Any

import chess
import numpy as np
import polars as pl
from markupsafe import Markup

from chessworth.board.position import PIECE_NAMES
from chessworth.evaluators.judging import Floats
from chessworth.pages.boards import SEQUENTIAL, Scale, board_svg, heatmap_svg
from chessworth.pages.html.page import page, renderer
from chessworth.studies.coach.method import topics
from chessworth.studies.coach.method.drills import Drill
from chessworth.studies.coach.method.findings import DIGITS, FEW_GAMES, Coaching, TopicResult
from chessworth.studies.coach.method.moves import ENDGAME_PIECES, OPENING_MOVES
from chessworth.studies.coach.method.placement import shortfalls, square_shares
from chessworth.studies.coach.page import words

render = renderer(__file__)


def _position(drill: Drill) -> dict[str, Any]:
    board = chess.Board(drill.fen)
    moves = {words.PLAYED: drill.played, words.BETTER: drill.best}
    parsed = {colour: board.parse_san(san) for colour, san in moves.items() if san}
    arrows = [(move.from_square, move.to_square, colour) for colour, move in parsed.items()]
    title = f"Game {drill.game_in_file}, move {board.fullmove_number}"
    return {
        "drill": drill,
        "board": board_svg({}, title, board=board, arrows=arrows, flipped=not board.turn),
        "story": words.what_happened(drill),
        "line": words.numbered(board, drill.line),
        "game_link": words.game_link(drill),
        "analysis_link": words.analysis_link(drill.fen),
    }


def _row(topic: TopicResult) -> dict[str, Any]:
    style = f".{DIGITS[topic.unit]}f"
    verdict = "better" if topic.difference < 0 else "worse"
    ends = "" if math.isnan(topic.low) else f"{topic.low:+{style}} to {topic.high:+{style}}"
    return {
        "topic": topic,
        "player": format(topic.player, style),
        "peers": format(topic.peers, style),
        "verdict": verdict if topic.beyond_noise else "",
        "interval": ends,
    }


def _hanging(moves: pl.DataFrame) -> dict[str, Any]:
    hung = moves.drop_nulls("hung_piece")
    squares = np.array([chess.parse_square(name) for name in hung["hung_square"]], np.intp)
    squares ^= np.where(hung["white_to_move"].to_numpy(), 0, 56)
    mine = hung["mine"].to_numpy()
    counts = {"You": squares[mine], "Your opponents": squares[~mine]}
    maps = {who: np.bincount(own, minlength=64) for who, own in counts.items()}
    scale = Scale(0, max(1, *(own.max() for own in maps.values())), "pieces", SEQUENTIAL)
    return {
        "boards": [
            heatmap_svg(np.where(own, own, np.nan), who, scale, number_format=".0f")
            for who, own in maps.items()
        ],
        "kinds": [
            (
                name,
                *(
                    ((hung["hung_piece"] == name) & side).sum()
                    for side in (hung["mine"], ~hung["mine"])
                ),
            )
            for name in PIECE_NAMES[1:5]
        ],
    }


def _placement(moves: pl.DataFrame, table: Floats) -> list[dict[str, Any]]:
    middle = moves.filter(pl.col("phase") == "middlegame")
    own, other = (square_shares(middle.filter(pl.col("mine") == side)) for side in (True, False))
    figures = []
    for name, mine, peers, below in zip(PIECE_NAMES, own, other, shortfalls(table), strict=True):
        if not mine.any() or not peers.any():
            continue
        gap = mine - peers
        # Against the squares that the opponents choose, on average.
        worth = peers @ below / 100 - below
        habit = int(np.argmax(np.maximum(gap, 0) * -worth))
        habits = [habit] if name != "pawn" and gap[habit] >= 1 and worth[habit] <= -0.05 else []
        reach = max(math.ceil(np.abs(gap).max()), 1)
        hover = [
            f"{square}: you {a:.1f}%, opponents {b:.1f}%; worth {c:+.2f} pawns"
            for square, a, b, c in zip(chess.SQUARE_NAMES, mine, peers, worth, strict=True)
        ]
        board = heatmap_svg(
            np.where(np.abs(gap) > 0.5, gap, np.nan),
            f"{name.title()}: your time on each square, less theirs",
            Scale(-reach, reach, "% of the time"),
            number_format="+.0f",
            hover=hover,
            marked=habits,
        )
        found = [(chess.square_name(at), mine[at], peers[at], -worth[at]) for at in habits]
        usual = np.flatnonzero(mine + peers >= 1)
        best = [chess.square_name(at) for at in usual[np.argsort(below[usual])][:3]]
        figures.append({"board": board, "name": name, "habits": found, "best": best})
    return figures


def coach_page(found: Coaching, moves: pl.DataFrame, table: Floats, drills: int) -> str:
    groups: dict[str, list[dict[str, Any]]] = {}
    for topic in found.topics:
        groups.setdefault(topic.group, []).append(_row(topic))
    enough = found.games >= FEW_GAMES
    body: Markup = render(
        "coach.html",
        found=found,
        lessons=[(one, [_position(drill) for drill in one.positions]) for one in found.lessons],
        any_worse=any(topic.low > 0 for topic in found.topics),
        drills=drills,
        groups=groups if enough else {},
        hanging=_hanging(moves) if enough else None,
        placement=_placement(moves, table) if enough else [],
        winning=topics.WINNING,
        opening_moves=OPENING_MOVES,
        endgame_pieces=ENDGAME_PIECES,
    )
    return page(f"What {found.player} should work on", body)
