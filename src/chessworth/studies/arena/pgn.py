"""A match's games as PGN."""

from collections.abc import Iterator

import chess.pgn

from chessworth.board.notation import to_move
from chessworth.search.games import ENDINGS
from chessworth.studies.arena.method.match import MatchResult, PlayedGame

RESULTS = {1.0: "1-0", 0.5: "1/2-1/2", 0.0: "0-1"}


def _tag(text: str) -> str:
    return " ".join(text.split()).replace("\\", "\\\\").replace('"', '\\"')


def pgn_games(result: MatchResult, games: list[PlayedGame], book_plies: int) -> Iterator[str]:
    """Each game's text. Its round is its pair's number and then 1 or 2."""
    event = f"chessworth match, {result.limits}"
    names = _tag(result.first), _tag(result.second)
    for number, played in enumerate(games):
        pair, second = divmod(number, 2)
        game = chess.pgn.Game()
        game.headers.update(
            Event=event,
            Round=f"{pair + 1}.{second + 1}",
            White=names[second],
            Black=names[1 - second],
            Result=RESULTS[played.white_points],
            PlyCount=str(len(played.moves)),
        )
        comments = {book_plies: "book", len(played.moves): ENDINGS[played.ending]}
        node: chess.pgn.GameNode = game
        for ply, move in enumerate(played.moves.tolist(), 1):
            node = node.add_variation(to_move(move), comment=comments.get(ply, ""))
        yield game.accept(chess.pgn.StringExporter()) + "\n\n"
