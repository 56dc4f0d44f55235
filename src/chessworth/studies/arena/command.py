import io
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from chessworth.lab.options import Force, Json
from chessworth.lab.output import print_json

_TABLE = "material, paper, adjusted, tuned, pesto, or a CSV file as `export` writes it."
_PLAYER = f"{_TABLE} Add +mobility or +influence for those terms."


def match(
    first: Annotated[str, typer.Argument(metavar="TABLE", help=_PLAYER)],
    second: Annotated[str, typer.Argument(metavar="OPPONENT", help="Another table.")],
    games: Annotated[int, typer.Option(help="An even number: two for each opening.")] = 1000,
    depth: Annotated[
        int | None, typer.Option(help="Plies for each move; 3 unless --nodes is given.")
    ] = None,
    nodes: Annotated[int | None, typer.Option(help="The most nodes for each move.")] = None,
    seed: Annotated[int, typer.Option(help="Chooses the openings, and breaks ties.")] = 0,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write games.pgn and match.json there.")
    ] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Play two piece-square tables against each other, and rate the first in Elo.

    \b
    Example:
      chessworth match tuned pesto --games 2000 --out duel
    """
    from chessworth.compute.progress import note
    from chessworth.studies.arena import api

    result = api.match(
        first, second, games=games, depth=depth, nodes=nodes, seed=seed, out=out, force=force
    )
    if as_json:
        print_json(result)
    else:
        verdict = {
            True: f"{result.first} is stronger.",
            False: f"{result.second} is stronger.",
            None: "These games cannot tell the two apart.",
        }
        print(
            f"{result.first} against {result.second}, {result.limits}",
            f"{result.games:,} games: {result.wins:,} won, {result.draws:,} drawn, "
            f"{result.losses:,} lost",
            f"Elo {result.elo:+.0f} (95% interval {result.low:+.0f} to {result.high:+.0f}). "
            + verdict[result.interval.exceeds(0)],
            sep="\n",
        )
    if out:
        note(f"Wrote {out / 'games.pgn'}")


def export(
    table: Annotated[str, typer.Argument(help=_TABLE)] = "tuned",
    form: Annotated[
        Literal["csv", "json", "c", "rust", "python"] | None,
        typer.Option("--format", help="By default that of the file's suffix, or csv."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default, standard output.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Write a piece-square table as source code for an engine, or as data.

    \b
    Example:
      chessworth export tuned --format c --out tables.h
    """
    from chessworth.compute.errors import ChessworthError
    from chessworth.compute.progress import note
    from chessworth.studies.arena import api

    if as_json and out is None and form not in (None, "json"):
        raise ChessworthError(f"--json prints JSON. For the {form} form too, give --out FILE.")
    if out is not None:
        api.export(table, form, out)
        note(f"Wrote {out}")
    if as_json or out is None:
        print(api.export(table, "json" if as_json else form), end="")


def uci(table: Annotated[str, typer.Option(help=_PLAYER)] = "tuned") -> None:
    """Be a UCI engine that plays by a piece-square table, for a GUI or a match runner.

    \b
    Example:
      printf 'position startpos\\ngo depth 5\\n' | chessworth uci --table pesto
    """
    from chessworth.studies.arena import api

    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    api.uci(table)
