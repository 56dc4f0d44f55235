"""What a player and their opponents are compared on. In every topic, more is worse.

The expressions are over the rows of `judged_moves`, `with_placement`. None reads `mine`, so both
sides are measured alike.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import polars as pl

from chessworth.board.position import PIECE_NAMES
from chessworth.evaluators.judging import BLUNDER, INACCURACY
from chessworth.evaluators.protocol import LICHESS_SLOPE
from chessworth.studies.coach.method.moves import OPENING_MOVES

Unit: TypeAlias = Literal["points a move", "per 100 moves", "% of games", "pawns"]

WINNING = 75
"""The winning chance from which a position counts as won: about three pawns."""
TIME_TROUBLE = 0.1
"""Of the starting time."""
OPENING_GAMES = 8
"""An opening is a topic once it has this many games."""
OVERALL = "all moves"
CLOCK = "The clock"

_SIDE = ("game", "white_to_move")
_LOSS = pl.col("loss")
_JUDGED = _LOSS.is_not_null()
_LAST = pl.col("ply") == pl.col("ply").max().over(_SIDE)
_ENDED = _LAST & pl.col("score").is_not_null()
_FLAG_COST = pl.when(_LAST & pl.col("flagged")).then("chance").otherwise(0)


@dataclass(frozen=True)
class Topic:
    """A mean: the sum of `value` over that of `count`, in the `rows`."""

    name: str
    group: str
    unit: Unit
    rows: pl.Expr
    value: pl.Expr
    count: pl.Expr
    cost: pl.Expr
    """The winning chance that any row loses to this topic."""
    title: str
    """As a lesson."""
    measure: str
    """A sentence's start, with {} for the player's mean."""
    advice: str
    praise: str
    """As a strength, with {player}, {peers} and {gap} for the figures."""
    example: pl.Expr | None = None
    """How well a row shows the lesson, if that is not its cost."""


def _losses(name: str, group: str, rows: pl.Expr, where: str, title: str, advice: str) -> Topic:
    rows &= _JUDGED
    return Topic(
        name,
        group,
        "points a move",
        rows,
        value=_LOSS,
        count=pl.lit(1),
        cost=pl.when(rows).then(_LOSS),
        title=title,
        measure=f"You lose {{}} points a move {where}",
        advice=advice,
        praise=f"You play better than your opponents {where}: you give up only {{player}} points "
        "a move, against their {peers}.",
    )


def _clock_games(name: str, rows: pl.Expr, bad: pl.Expr, cost: pl.Expr, *words: str) -> Topic:
    title, measure, advice, praise = words
    value = 100 * bad.fill_null(False)
    count = pl.lit(1)
    return Topic(
        name, CLOCK, "% of games", rows, value, count, cost, title, measure, advice, praise
    )


def _pieces() -> list[Topic]:
    checks = {
        "pawn": "A pawn cannot go back: before you push one, see what it stops guarding.",
        "knight": "Before a knight jumps, see what it stops guarding and how it would get back.",
        "bishop": "Before a bishop moves, see what it leaves behind and whether pawns can trap it.",
        "rook": "Before a rook leaves its rank or file, check the back rank and what it guarded.",
        "queen": "Before the queen moves, look for forks, pins and discovered attacks against her.",
        "king": "Before the king moves, find the checks that could follow on each square.",
    }
    return [
        _losses(
            name,
            "The piece moved",
            pl.col("piece") == name,
            f"when you move {'the' if name in ('queen', 'king') else 'a'} {name}",
            f"Look twice at your {name} moves",
            checks[name],
        )
        for name in PIECE_NAMES
    ]


def _phases() -> list[Topic]:
    lessons = {
        "opening": (
            f"in the first {OPENING_MOVES} moves",
            "After each game, find the first move that went wrong and learn the better one.",
        ),
        "middlegame": (
            "in the middlegame",
            "Before each move, list your opponent's checks, captures and threats.",
        ),
        "endgame": (
            "in the endgame",
            "Play these endings out against an engine until you get them right.",
        ),
    }
    return [
        _losses(name, "The phase", pl.col("phase") == name, where, f"Work on the {name}", advice)
        for name, (where, advice) in lessons.items()
    ]


def _openings(moves: pl.DataFrame) -> list[Topic]:
    counts = moves.group_by("opening").agg(games=pl.col("game").n_unique()).drop_nulls()
    common = counts.filter(pl.col("games") >= OPENING_GAMES).sort("opening")
    return [
        _losses(
            name,
            f"The first {OPENING_MOVES} moves, by opening",
            (pl.col("opening") == name) & (pl.col("phase") == "opening"),
            f"in the first {OPENING_MOVES} moves of your “{name}” games",
            f"Repair an opening: {name}",
            "Learn the better move in each of these positions, and why it is better.",
        )
        for name in common["opening"]
    ]


def _tactics() -> list[Topic]:
    hung = pl.col("hung_piece").is_not_null()
    return [
        Topic(
            "hanging pieces",
            "Tactics",
            "per 100 moves",
            _JUDGED,
            100 * hung,
            pl.lit(1),
            pl.when(hung).then(_LOSS),
            "Stop leaving pieces to be taken",
            "You leave a piece hanging {} times in 100 moves",
            "Before you move, picture the new position and ask what your opponent can take.",
            "You keep your pieces safer than your opponents do: you leave one hanging only "
            "{player} times in 100 moves, against their {peers}.",
        ),
        _losses(
            "missed chances",
            "Tactics",
            _LOSS.shift(1).over("game") >= BLUNDER,
            "straight after an opponent's blunder",
            "Punish your opponents' blunders",
            "After each of their moves, ask what it left unguarded. Try every check and capture.",
        ),
    ]


def _advantage() -> list[Topic]:
    group, chance = "Positions won and lost", pl.col("chance")
    won, unwon = chance >= WINNING, pl.col("score") < 1
    return [
        _losses(
            "winning positions",
            group,
            won,
            "when you are winning",
            "Stay careful when you are winning",
            "When ahead, stop their threats first, then trade pieces.",
        ),
        _losses(
            "losing positions",
            group,
            chance <= 100 - WINNING,
            "when you are losing",
            "Defend harder when you are behind",
            "Keep pieces on and keep setting problems: opponents go wrong too.",
        ),
        Topic(
            "wins let slip",
            group,
            "% of games",
            _ENDED & won.any().over(_SIDE),
            100 * unwon,
            pl.lit(1),
            pl.when(won & unwon).then(pl.max_horizontal(_LOSS, _FLAG_COST)),
            "Finish the games that you are winning",
            "You fail to win {}% of the games in which you have a winning position",
            "Play these positions out against an engine or a friend until you win them.",
            "You finish won games better than your opponents do: you let only {player}% of them "
            "slip, against their {peers}%.",
            # A bad move teaches more about this than a fallen flag does.
            pl.when(won & unwon).then(pl.max_horizontal(_LOSS, _FLAG_COST / 5)),
        ),
    ]


def _clock() -> list[Topic]:
    share = pl.col("seconds") / pl.col("base_time")
    short = share < TIME_TROUBLE
    return [
        _clock_games(
            "losses on time",
            _ENDED & pl.col("flagged").is_not_null(),
            pl.col("flagged"),
            _FLAG_COST,
            "Stop losing on time",
            "You lose {}% of your games on time",
            "Play slower games, or with an increment. Make obvious moves at once.",
            "You handle the clock better than your opponents do: you lose only {player}% of your "
            "games on time, against their {peers}%.",
        ),
        _clock_games(
            "reaching time trouble",
            _LAST & share.is_not_null().any().over(_SIDE),
            (short | pl.col("flagged")).any().over(_SIDE),
            pl.max_horizontal(pl.when(short).then(_LOSS), _FLAG_COST),
            "Keep time for the end of the game",
            "You get down to a tenth of your time in {}% of your games",
            "Aim to have half your time left at move 20, or play with more time or an increment.",
            "You keep more time in hand than your opponents do: you reach time trouble in only "
            "{player}% of your games, against their {peers}%.",
        ),
        _losses(
            "time trouble",
            CLOCK,
            short,
            "with under a tenth of your time left",
            "Play safer when short of time",
            "With little time, keep your pieces guarded and choose the simple move.",
        ),
    ]


def _placement(name: str) -> Topic:
    rows, shortfall = pl.col("phase") == "middlegame", pl.col(f"{name}_shortfall")
    pieces = name if name in ("queen", "king") else f"{name}s"
    # Near equality a pawn is worth this many points, and a square costs it once, not every move.
    cost = pl.when(rows).then(25 * LICHESS_SLOPE * shortfall / rows.sum().over(_SIDE))
    misplaced = (pl.col("piece") == name) & (pl.col("step") < 0) & pl.col("hung_piece").is_null()
    return Topic(
        f"{name} placement",
        "Where the pieces stand in the middlegame",
        "pawns",
        rows,
        shortfall,
        pl.col(f"{name}_count"),
        cost,
        f"Find better squares for your {pieces}",
        f"Your {name}'s square is on average {{}} pawns worse than the best one",
        "When nothing is urgent, find your worst piece a better square.",
        f"You find better squares for your {pieces} than your opponents do, by {{gap}} pawns on "
        "average.",
        pl.when(misplaced & _LOSS.is_between(INACCURACY, 2 * BLUNDER)).then(_LOSS),
    )


def all_topics(moves: pl.DataFrame) -> list[Topic]:
    return [
        _losses(OVERALL, "Overall", _JUDGED, "overall", "", ""),
        *_tactics(),
        *_clock(),
        *_advantage(),
        *_phases(),
        *_pieces(),
        *_openings(moves),
        *map(_placement, PIECE_NAMES),
    ]
