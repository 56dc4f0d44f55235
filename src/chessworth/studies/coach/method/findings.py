"""From a player's judged moves to lessons, strengths and drills, in a player's words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.protocol import Evaluator
from chessworth.games.clocks import speed
from chessworth.studies.coach.method.drills import Drill, make_drills
from chessworth.studies.coach.method.lessons import (
    MeasuredTopic,
    choose_lessons,
    example_rows,
    measure_topics,
)
from chessworth.studies.coach.method.topics import CLOCK, OVERALL, WINNING, Unit, all_topics

FEW_GAMES = 20
"""With fewer, hardly any difference can be told from chance."""
RATING_GAP = 100
"""From this on, the opponents are hardly peers."""
MOSTLY_JUDGED = 0.9
"""The page says so where a smaller share of the moves has recorded evaluations."""
DIGITS: dict[Unit, int] = {"points a move": 1, "per 100 moves": 1, "% of games": 0, "pawns": 2}

SHOWN, DRILLED, TRIED = 3, 10, 14
"""A lesson's positions: on the page, in the drills, and given to the deep search."""


@dataclass(frozen=True)
class TopicResult:
    """The player's mean against the opponents'. A positive difference is always worse."""

    topic: str
    group: str
    unit: Unit
    player: float
    peers: float
    difference: float
    low: float
    high: float
    """With `low`, an interval that allows for all the topics; NaN with fewer than two games."""
    beyond_noise: bool
    games: int
    """In which the player met the topic."""
    cost: float | None
    """The points of winning chance that the player loses to it in an average game.

    None for placement, where no one has every piece on its best square.
    """


@dataclass(frozen=True)
class Lesson:
    topic: str
    title: str
    size: str
    certainty: str
    advice: str
    beyond_noise: bool
    """If not, this is only where much is lost, by the opponents too."""
    positions: list[Drill]


@dataclass(frozen=True)
class Record:
    wins: int
    draws: int
    losses: int
    wins_on_time: int
    losses_on_time: int
    losses_on_time_when_winning: int


def record_of(moves: pl.DataFrame) -> Record:
    ends = moves.filter("mine").unique("game", keep="last")
    results = [(ends["score"] == points) for points in (1, 0.5, 0)]
    on_time = [
        results[0] & ends["on_time"],
        ends["flagged"],
        ends["flagged"] & (ends["chance"] >= WINNING),
    ]
    return Record(*(int(marks.sum()) for marks in (*results, *on_time)))


def topic_result(one: MeasuredTopic) -> TopicResult:
    topic, gap = one.topic, one.gap
    return TopicResult(
        *(topic.name, topic.group, topic.unit),
        *(gap.player, gap.peers, *gap.difference),
        beyond_noise=one.worse is not None,
        games=one.games,
        cost=None if topic.unit == "pawns" else one.cost,
    )


def _shown(one: MeasuredTopic, value: float) -> str:
    return f"{value:.{DIGITS[one.topic.unit]}f}"


def _percent(one: MeasuredTopic) -> str:
    return "%" if one.topic.unit == "% of games" else ""


def _points(points: float) -> str:
    return f"{points:.{0 if points >= 2 else 1}f} points"


def against_peers(one: MeasuredTopic) -> str:
    own = one.topic.measure.format(_shown(one, one.gap.player))
    return f"{own}, against {_shown(one, one.gap.peers)}{_percent(one)} for your opponents."


def certainty(one: MeasuredTopic) -> str:
    _, low, high = one.gap.difference
    games = _games(one.games)
    if one.worse is None and (one.games < FEW_GAMES or math.isnan(low)):
        return f"With only {games} to go on, it is too early to say if you differ from them here."
    if one.worse is None:
        return (
            f"Your opponents lose much here too: over {games}, the gap to them is no more "
            "than chance could make."
        )
    least, most = (_shown(one, end) for end in sorted((abs(low), abs(high))))
    unit = "percentage points" if _percent(one) else one.topic.unit
    return f"Too large for chance: over {games}, the true gap is likely {least} to {most} {unit}."


def strength_of(one: MeasuredTopic) -> str:
    """It opens with the praise, since each topic's measure is of something that goes wrong."""
    figures = {
        "player": _shown(one, one.gap.player),
        "peers": _shown(one, one.gap.peers),
        "gap": _shown(one, -one.gap.difference.value),
    }
    return f"{one.topic.praise.format(**figures)} {certainty(one)}"


def lesson_of(one: MeasuredTopic, record: Record, positions: Sequence[Drill]) -> Lesson:
    if one.worse:
        size = f"Matching them would save you about {_points(one.excess)} a game."
    else:
        size = f"That costs you about {_points(one.cost)} a game."
    if one.topic.group == CLOCK and record.losses_on_time:
        size += (
            f" You lost on time in {record.losses_on_time:,} of your {record.losses:,} defeats, "
            f"and were winning in {record.losses_on_time_when_winning:,} of those."
        )
    return Lesson(
        one.topic.name,
        one.topic.title,
        f"{against_peers(one)} {size}",
        certainty(one),
        one.topic.advice,
        bool(one.worse),
        list(positions),
    )


@dataclass(frozen=True)
class Coaching:
    """What `coach` found. Points are points of winning chance, which runs from 0 to 100."""

    player: str
    games: int
    labels: str
    """Where the evaluations came from."""
    record: Record
    summary: str
    lessons: list[Lesson]
    """At most three: weaknesses beyond noise, and then where most is lost."""
    strengths: list[str]
    topics: list[TopicResult]
    notes: list[str]
    """What these games cannot show."""


def summary_of(record: Record, overall: MeasuredTopic) -> str:
    def part(verb: str, count: int, on_time: int) -> str:
        return f"{verb} {count:,}" + (f" ({on_time:,} on time)" if on_time else "")

    conclusions = {
        True: "So your moves are worse than theirs, by more than chance.",
        False: "So your moves are better than theirs, by more than chance.",
        None: "That gap may be chance.",
    }
    won = part("won", record.wins, record.wins_on_time)
    lost = part("lost", record.losses, record.losses_on_time)
    return (
        f"You {won}, drew {record.draws:,} and {lost}. {against_peers(overall)} "
        f"{conclusions[overall.worse]}"
    )


def notes_on(games: pl.DataFrame, moves: pl.DataFrame) -> list[str]:
    count, notes = games.height, []
    if count < FEW_GAMES:
        notes.append(
            f"{count} game{' is' if count == 1 else 's are'} too few to compare you with your "
            "opponents, so this shows only where most was lost. Give 100 or more for a comparison."
        )
    lead = (pl.col("white_elo") - pl.col("black_elo")) * pl.when("as_white").then(1).otherwise(-1)
    if abs(gap := games.select(lead.mean()).item() or 0) >= RATING_GAP:
        notes.append(
            f"Your opponents were rated {abs(gap):.0f} points {'below' if gap > 0 else 'above'} "
            "you on average, so some of what differs here is only that."
        )
    played, judged = moves["san"].count(), moves["loss"].count()
    if judged < MOSTLY_JUDGED * played:
        notes.append(f"Only {judged:,} of the {played:,} moves have evaluations to be judged by.")
    return notes + _clock_notes(games, moves)


def _games(count: int) -> str:
    return f"{count:,} game{'s' * (count != 1)}"


def _clock_notes(games: pl.DataFrame, moves: pl.DataFrame) -> list[str]:
    """Which games the clock's topics leave out, and why."""
    notes = []
    by_game = moves.group_by("game").agg(
        pl.col("on_time", "forfeit", "walked_away").first(),
        has_clocks=pl.col("seconds").count() > 0,
    )
    daily = games.filter(speed() == "correspondence").height
    unclear = games.filter("unclear_clocks").height
    if daily:
        notes.append(f"Time trouble leaves out {_games(daily)} of daily or correspondence chess.")
    if unclear:
        notes.append(
            f"Time trouble leaves out {_games(unclear)} whose clock times are ambiguous, or do not "
            "fit the TimeControl tag."
        )
    if daily + unclear < games.height and (moves["seconds"] / moves["base_time"]).count() == 0:
        notes.append(
            "These games have no clock times or no time control, so time trouble is left out. "
            "Export them with clocks to see it."
        )

    tagged = games.filter(pl.col("termination").str.contains(r"\w"))
    unread = tagged.join(by_game.filter(pl.col("on_time").is_null()), "game", "semi")
    if tagged.is_empty():
        notes.append("These games have no Termination tag, so losses on time are left out.")
    elif unread.height:
        notes.append(
            f"Losses on time leave out {_games(unread.height)} whose Termination tag could not be "
            f"read, such as {unread['termination'][0][:60]!r}."
        )
    if left := by_game.filter("walked_away").height:
        notes.append(
            f"In {_games(left)} marked Time forfeit, the loser had plenty of time and probably "
            "left. That does not count as a loss on time."
        )
    if unsure := by_game.filter("forfeit", ~pl.col("has_clocks")).height:
        notes.append(
            f"With no clocks to check, Time forfeit counts as a loss on time in {_games(unsure)}, "
            "though Lichess also writes it for a player who left."
        )
    return notes


def coach_player(
    player: str,
    labels: str,
    games: pl.DataFrame,
    moves: pl.DataFrame,
    engines: tuple[Evaluator, Evaluator] | None,
) -> tuple[Coaching, dict[str, list[Drill]]]:
    """The findings, and the drills by their lesson's title. No position is in two lessons."""
    measured = measure_topics(moves, all_topics(moves))
    if not measured or measured[0].topic.name != OVERALL:
        raise ChessworthError("These games have no moves to judge for both sides. Give more games.")
    chosen = choose_lessons(moves, measured)
    tried = [example_rows(moves, one.topic, TRIED).tolist() for one in chosen]
    unused = make_drills(games, moves, sorted({row for rows in tried for row in rows}), engines)

    # Every lesson gets its positions for the page before any gets more.
    picked: list[list[Drill]] = [[] for _ in chosen]
    for wanted in (SHOWN, DRILLED):
        for own, rows in zip(picked, tried, strict=True):
            own += map(unused.pop, [row for row in rows if row in unused][: wanted - len(own)])
    taught = [(one, own) for one, own in zip(chosen, picked, strict=True) if own or one.worse]

    strong = sorted((one for one in measured[1:] if one.worse is False), key=lambda o: o.excess)
    record = record_of(moves)
    found = Coaching(
        player=player,
        games=games.height,
        labels=labels,
        record=record,
        summary=summary_of(record, measured[0]),
        lessons=[lesson_of(one, record, own[:SHOWN]) for one, own in taught],
        strengths=[strength_of(one) for one in strong[:SHOWN]],
        topics=[topic_result(one) for one in measured],
        notes=notes_on(games, moves),
    )
    return found, {one.topic.title: own for one, own in taught}
