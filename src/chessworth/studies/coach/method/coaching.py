"""From a player's judged moves to lessons and drills."""

import polars as pl

from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.protocol import Evaluator
from chessworth.studies.coach.method import findings
from chessworth.studies.coach.method.drills import Drill, make_drills
from chessworth.studies.coach.method.lessons import choose_lessons, example_rows, measure_topics
from chessworth.studies.coach.method.topics import OVERALL, all_topics

SHOWN, DRILLED, TRIED = 3, 10, 14
"""A lesson's positions: on the page, in the drills, and given to the deep search."""


def coach_player(
    player: str,
    labels: str,
    games: pl.DataFrame,
    moves: pl.DataFrame,
    engines: tuple[Evaluator, Evaluator] | None,
) -> tuple[findings.Coaching, dict[str, list[Drill]]]:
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
    record = findings.record_of(moves)
    found = findings.Coaching(
        player=player,
        games=games.height,
        labels=labels,
        record=record,
        summary=findings.summary_of(record, measured[0]),
        lessons=[findings.lesson_of(one, record, own[:SHOWN]) for one, own in taught],
        strengths=[findings.strength_of(one) for one in strong[:SHOWN]],
        topics=[findings.topic_result(one) for one in measured],
        notes=findings.notes_on(games, moves),
    )
    return found, {one.topic.title: own for one, own in taught}
