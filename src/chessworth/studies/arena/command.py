"""The commands `match`, `export` and `uci`."""

import io
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from chessworth.compute.errors import ChessworthError
from chessworth.lab.options import Force, Json
from chessworth.lab.output import print_json

if TYPE_CHECKING:
    from chessworth.search.match import MatchResult

GAMES, SPRT_GAMES = 1000, 10_000
_TABLE = (
    "A table (material, paper, adjusted, tuned, pesto, or a CSV file as `export` writes it), "
    "the package's net nnue, or a saved model: a folder, FOLDER@REVISION or an MLflow URI."
)
_PLAYER = f"{_TABLE} Add +mobility or +influence for those terms."


def _hypotheses(text: str) -> tuple[float, float]:
    try:
        elo0, elo1 = map(float, text.strip("[] ").replace("\N{MINUS SIGN}", "-").split(","))
    except ValueError:
        raise ChessworthError(f"--sprt needs two ratings, as in 0,5, and got {text!r}.") from None
    return elo0, elo1


def _sprt_line(result: "MatchResult", elo0: float, elo1: float) -> str:
    meaning = {
        "H1": f"H1 is accepted: the games favour {elo1:+g} Elo over {elo0:+g}.",
        "H0": f"H0 is accepted: the games favour {elo0:+g} Elo over {elo1:+g}.",
        None: "The games ran out before the test decided.",
    }
    return f"SPRT {elo0:g},{elo1:g}: LLR {result.llr:+.2f}. {meaning[result.decision]}"


def _summary(result: "MatchResult", hypotheses: tuple[float, float] | None) -> list[str]:
    lines = [
        f"{result.first} against {result.second}, {result.limits}",
        f"{result.games:,} games: {result.wins:,} won, {result.draws:,} drawn, "
        f"{result.losses:,} lost",
        f"Pairs with 0, 0.5, 1, 1.5 and 2 points: {', '.join(map(str, result.pentanomial))}",
    ]
    rating = f"Elo {result.elo:+.0f} (95% interval {result.low:+.0f} to {result.high:+.0f})."
    if hypotheses:
        return [*lines, rating, _sprt_line(result, *hypotheses)]
    conclusion = {
        True: f"{result.first} is stronger.",
        False: f"{result.second} is stronger.",
        None: "These games cannot tell the two apart.",
    }
    return [*lines, f"{rating} {conclusion[result.interval.exceeds(0)]}"]


def match(
    first: Annotated[str, typer.Argument(metavar="PLAYER", help=_PLAYER)],
    second: Annotated[str, typer.Argument(metavar="OPPONENT", help="Another player.")],
    games: Annotated[
        int | None,
        typer.Option(help="Two for each opening. By default 1,000, or up to 10,000 with --sprt."),
    ] = None,
    depth: Annotated[
        int | None,
        typer.Option(help="Plies for each move. With no limit given, 3, or 2 for a plug-in net."),
    ] = None,
    nodes: Annotated[int | None, typer.Option(help="The most nodes for each move.")] = None,
    movetime: Annotated[
        float | None, typer.Option(metavar="MS", help="Milliseconds for each move.")
    ] = None,
    sprt: Annotated[
        str | None,
        typer.Option(
            metavar="ELO0,ELO1",
            help="Stop once a sequential test accepts one of two differences, with 5% errors.",
        ),
    ] = None,
    seed: Annotated[int, typer.Option(help="Chooses the openings, and breaks ties.")] = 0,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write games.pgn and match.json there.")
    ] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Play two tables or nets against each other, and rate the first in Elo.

    \b
    Example:
      chessworth match tuned pesto --games 200 --out duel
      chessworth match nnue tuned --sprt 0,20 --movetime 1
    """
    from chessworth.compute.progress import note
    from chessworth.studies.arena import api
    from chessworth.studies.arena.players import described

    hypotheses = None if sprt is None else _hypotheses(sprt)
    if games is None:
        games = SPRT_GAMES if hypotheses else GAMES
    result = api.match(
        first,
        second,
        games=games,
        depth=depth,
        nodes=nodes,
        movetime=movetime,
        sprt=hypotheses,
        seed=seed,
        out=out,
        force=force,
    )
    players = " ".join(dict.fromkeys(map(described, (first, second))))
    if as_json:
        note(players)
        print_json(result)
    else:
        print(players, *_summary(result, hypotheses), sep="\n")
    if out:
        note(f"Wrote {out / 'games.pgn'}")


def export(
    table: Annotated[str, typer.Argument(metavar="MODEL", help=_TABLE)] = "tuned",
    form: Annotated[
        Literal["csv", "json", "c", "rust", "python", "onnx"] | None,
        typer.Option(
            "--format",
            help="By default that of the file's suffix. An nnue net has c, and a saved net onnx.",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default, standard output.")
    ] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write a table or a net as source code for an engine, or as data.

    \b
    Example:
      chessworth export tuned --out tables.h
      chessworth export nnue --out net.h
    """
    from chessworth.compute.progress import note
    from chessworth.search.table import PieceSquareTable
    from chessworth.studies.arena import api
    from chessworth.studies.arena.exports import chosen_format, exported
    from chessworth.studies.arena.players import described, load_player

    if out is None:
        if as_json and form not in (None, "json"):
            raise ChessworthError(f"--json prints JSON. For the {form} form too, give --out FILE.")
        print(api.export(table, "json" if as_json else form), end="")
        note(described(table))
        return
    api.export(table, form, out, force=force)
    note(f"{described(table)} Wrote {out}")
    if as_json:
        player = None if chosen_format(form, out) == "onnx" else load_player(table)
        values = exported(player, "json") if isinstance(player, PieceSquareTable) else "{}"
        print_json({"path": out, **json.loads(values)})


def uci(table: Annotated[str, typer.Option(metavar="PLAYER", help=_PLAYER)] = "tuned") -> None:
    """Be a UCI engine that plays by a table or a net, for a GUI or a match runner.

    \b
    Example:
      printf 'position startpos\\ngo depth 5\\n' | chessworth uci --table pesto
    """
    from chessworth.studies.arena import api

    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    api.uci(table)
