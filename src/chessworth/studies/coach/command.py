import shutil
import textwrap
from pathlib import Path
from typing import Annotated, Any, Literal, Unpack

import typer

from chessworth.evaluators.arguments import Uci
from chessworth.lab.options import (
    Encoding,
    Force,
    Json,
    NoCache,
    engine_flags,
    game_flags,
)
from chessworth.lab.output import print_json, print_table

WithEngine = Annotated[
    str, typer.Option("--with", metavar="ENGINE", help="stockfish, or the path of a UCI engine.")
]


def _say(text: str, indent: str = "") -> None:
    width = min(shutil.get_terminal_size().columns, 100)
    print(textwrap.fill(text, width, initial_indent=indent, subsequent_indent=indent))


@engine_flags
@game_flags(without=("min_rating", "max_rating", "max_games"))
def coach_command(
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE]...", help="PGN files, compressed or not; folders; patterns."
        ),
    ] = None,
    player: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Who to coach in the files; repeat it for other names."),
    ] = None,
    lichess: Annotated[
        str | None, typer.Option(metavar="NAME", help="Fetch this Lichess account's latest games.")
    ] = None,
    chesscom: Annotated[
        str | None, typer.Option(metavar="NAME", help="The same for a Chess.com account.")
    ] = None,
    mirror: Annotated[
        str | None, typer.Option(metavar="URL", help="Another site with that account's API.")
    ] = None,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="For the page, moves, drills and fetched games.")
    ] = Path("coaching"),
    latest: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Only the N most recent games; 200 of an account."),
    ] = None,
    labels: Annotated[
        Literal["engine", "eval"], typer.Option(help="eval: judge by the games' own evaluations.")
    ] = "engine",
    evaluator: WithEngine = "stockfish",
    nodes: Annotated[
        int, typer.Option(min=1, help="For a suspect move; the others get a tenth of this.")
    ] = 20_000,
    no_cache: NoCache = False,
    force: Force = False,
    as_json: Json = False,
    **flags: Any,
) -> None:
    """Find what a player should work on, with drills from their own games.

    Give PGN files and --player, or an account alone, as in `chessworth coach --lichess NAME`.

    \b
    Example:
      chessworth coach games.pgn --player Kasparov --latest 3 --out kasparov
    """
    from chessworth.studies.coach.api import PAGE, coach

    found = coach(
        files or (),
        player or (),
        out,
        lichess=lichess,
        chesscom=chesscom,
        mirror=mirror,
        latest=latest,
        labels=labels,
        evaluator=evaluator,
        nodes=nodes,
        cache=not no_cache,
        force=force,
        **flags,
    )
    if as_json:
        print_json(found)
        return
    for text in (found.summary, "A point is one percent of winning chance.", *found.notes):
        _say(text)
    for number, lesson in enumerate(found.lessons, 1):
        print(f"\n{number}. {lesson.title}")
        _say(f"{lesson.size} {lesson.certainty}", "   ")
    for strength in found.strengths:
        print("\nA strength")
        _say(strength, "   ")
    print(f"\nOpen {out / PAGE} for the positions and every topic.")


@engine_flags
def review_command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A PGN file, compressed or not.")],
    game: Annotated[int, typer.Option(min=1, metavar="N", help="Its place in the file.")] = 1,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a page to step through, as .html.")
    ] = None,
    encoding: Encoding = None,
    evaluator: WithEngine = "stockfish",
    nodes: Annotated[
        int, typer.Option(min=1, help="For each position; suspect moves get three times as many.")
    ] = 30_000,
    no_cache: NoCache = False,
    force: Force = False,
    as_json: Json = False,
    **uci: Unpack[Uci],
) -> None:
    """Show where one game turned, and what each piece was worth through it.

    \b
    Example:
      chessworth review games.pgn --game 12 --out game.html
    """
    from chessworth.studies.coach.api import review
    from chessworth.studies.coach.page import story

    found = review(
        file,
        game,
        out=out,
        encoding=encoding,
        evaluator=evaluator,
        nodes=nodes,
        cache=not no_cache,
        force=force,
        **uci,
    )
    if as_json:
        print_json(found)
        return
    rows = [
        [
            story.numbered_line(found, move.ply, [move.san])[0] + story.mark(move),
            story.cost(move),
            " ".join(story.numbered_line(found, move.ply, move.line)),
        ]
        for move in found.moves
        if move.judgement
    ]
    title = "".join(filter(str.isprintable, f"{found.white} – {found.black}, {found.result}"))
    print_table(["Move", "Winning chance", "Better"], rows, title=title, left=3)
    known = {colour: value for colour, value in found.accuracy.items() if value is not None}
    print("\nAccuracy:", ", ".join(f"{c.title()} {value:.0f}%" for c, value in known.items()))
    for _, sentence in story.turning_points(found) + story.piece_changes(found):
        _say(sentence)
    print(f"Open {out} to step through it." if out else "For a page, add --out game.html.")
