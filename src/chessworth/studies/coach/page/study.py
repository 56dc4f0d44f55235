"""Drills as PGN. In a Lichess study each is a chapter, whose main line is the answer."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import chess
import chess.pgn

from chessworth.studies.coach.method.drills import Drill
from chessworth.studies.coach.page.words import game_link, what_happened

_FLAG = "your time ran out here. Find the best move, quickly"


def _tag(text: str) -> str:
    """python-chess writes a tag's value as it is, and readers differ on escapes."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\\]", " ", text).replace('"', "'")


def _add_line(game: chess.pgn.Game, line: Sequence[str]) -> chess.pgn.GameNode:
    node: chess.pgn.GameNode = game
    for san in line:
        node = node.add_variation(node.board().parse_san(san))
    return game.variations[-1]


def _chapter(player: str, name: str, drill: Drill) -> chess.pgn.Game:
    board = chess.Board(drill.fen)
    game = chess.pgn.Game.from_board(board)
    white, black = (player, drill.opponent) if board.turn else (drill.opponent, player)
    dated = re.fullmatch(r"[0-9?]{4}(\.[0-9?]{2}){2}", drill.date or "")
    tags = {
        "Event": name,
        "Site": game_link(drill) or "?",
        "Date": dated[0] if dated else "????.??.??",
        "White": white,
        "Black": black,
        "ChapterName": name,
        "Orientation": chess.COLOR_NAMES[board.turn],
        "Annotator": "chessworth",
    }
    game.headers.update({tag: _tag(text) for tag, text in tags.items()})
    task = f"you played {drill.played}. Find a better move" if drill.played else _FLAG
    file = re.sub(r"[{}]", "", _tag(Path(drill.file).name))
    game.comments = [f"In game {drill.game_in_file} of {file} {task}."]
    answer = _add_line(game, drill.line)
    story = _add_line(game, [drill.played, *drill.refutation]) if drill.played else answer
    story.comments = [what_happened(drill)]
    if drill.played:
        story.nags.add(chess.pgn.NAG_MISTAKE)
    return game


def drills_pgn(player: str, drills: Mapping[str, Sequence[Drill]]) -> str:
    """`drills` are by their lesson's title. One without an answer is left out."""
    return "".join(
        f"{_chapter(player, f'{title} {number}', drill)}\n\n"
        for title, own in drills.items()
        for number, drill in enumerate(own, 1)
        if drill.line
    )
