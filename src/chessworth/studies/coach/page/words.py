"""Moves, clocks and links as the pages and the drills write them."""

import re
from collections.abc import Sequence

import chess

from chessworth.studies.coach.method.drills import Drill

PLAYED, BETTER = "#d55e00", "#0072b2"
"""The colours of arrows."""


def numbered(board: chess.Board, line: Sequence[str]) -> list[str]:
    """Moves in SAN with their numbers: 7...Nxd5, 8.Nf3, Nxc3."""
    return [
        san if ply % 2 and ply > board.ply() else f"{ply // 2 + 1}{'...' if ply % 2 else '.'}{san}"
        for ply, san in enumerate(line, board.ply())
    ]


def clock_time(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}:{rest:02}"


def what_happened(drill: Drill) -> str:
    """The story of the move that was played, which does not name the answer."""
    board = chess.Board(drill.fen)
    if drill.played is None:
        return f"Your time ran out here, with a winning chance of {drill.chance:.0f}%."
    (played,) = numbered(board, [drill.played])
    board.push_san(drill.played)
    reply = numbered(board, drill.refutation[:1])
    left = f" with {clock_time(drill.seconds)} left" if drill.seconds is not None else ""
    if board.is_stalemate():
        effect = ", which is stalemate"
    elif drill.hung:
        effect = f", leaving your {drill.hung} to be taken"
    else:
        effect = f", allowing {reply[0]}" if reply else ""
    after = max(drill.chance - drill.loss, 0)
    return (
        f"You played {played}{left}{effect}. Your winning chance fell from {drill.chance:.0f}% "
        f"to {after:.0f}%."
    )


def game_link(drill: Drill) -> str | None:
    """On Lichess it opens at the position, from the player's side."""
    found = re.match(r"https://lichess\.org/\w{8}\b", drill.link or "")
    if not found or found[0].endswith(("training", "analysis", "practice")):
        return drill.link
    board = chess.Board(drill.fen)
    return f"{found[0]}/{chess.COLOR_NAMES[board.turn]}#{board.ply()}"


def analysis_link(fen: str) -> str:
    colour = chess.COLOR_NAMES[chess.Board(fen).turn]
    return f"https://lichess.org/analysis/standard/{fen.replace(' ', '_')}?color={colour}"
