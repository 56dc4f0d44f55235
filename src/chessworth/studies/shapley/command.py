import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from chessworth.compute.errors import ChessworthError
from chessworth.lab.options import Json, NoCache, Nodes, With
from chessworth.lab.output import print_json, print_table

if TYPE_CHECKING:
    from chessworth.studies.shapley.method.contrast import Contrast
    from chessworth.studies.shapley.method.explanation import Explanation


def command(
    position: Annotated[
        str, typer.Argument(metavar="FEN|PGN", help="A position in quotes, or a file of games.")
    ],
    evaluator: With = "stockfish",
    nodes: Nodes = 1000,
    budget: Annotated[
        int, typer.Option(help="Evaluations for a position; n pieces and kings are exact from 2^n.")
    ] = 4096,
    seed: Annotated[int, typer.Option(help="Chooses the sample, where it is not exact.")] = 0,
    move: Annotated[
        str | None,
        typer.Option(help="Explain a move: 17 or 17... (Black's) in a PGN, Nf3 after a FEN."),
    ] = None,
    game: Annotated[int, typer.Option(min=1, help="Which game of the PGN file.")] = 1,
    against: Annotated[
        str | None, typer.Option(metavar="EVALUATOR", help="Compare with a second evaluator.")
    ] = None,
    against_nodes: Annotated[
        int | None, typer.Option(min=1, help="Compare with a second node limit.")
    ] = None,
    no_cache: NoCache = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a page (.html), .svg or .json.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Share out White's expected score among the pieces, with Shapley values.

    \b
    Examples:
      chessworth explain "k7/rqQ3K1/8/8/8/5B2/8/8 w" --out pins.html
      chessworth explain "k7/rqQ3K1/8/8/8/5B2/8/8 w" --against-nodes 100000
      chessworth explain games.pgn --game 3 --move 17...
    """
    compare = against is not None or against_nodes is not None
    if compare and move is not None:
        raise ChessworthError("A move and a second evaluator do not go together. Choose one.")
    from chessworth.compute.progress import note
    from chessworth.studies.shapley import api as shapley

    options: dict[str, Any] = {"evaluator": evaluator, "nodes": nodes, "cache": not no_cache}
    options |= {"budget": budget, "seed": seed, "out": out}
    result: Explanation | Contrast
    if move is not None:
        result = shapley.explain_move(position, move, game=game, **options)
    elif shapley.names_a_file(position):
        raise ChessworthError("A PGN file needs a move: --move 17 for White's, 17... for Black's.")
    elif compare:
        result = shapley.compare_explanations(
            position, against=against, against_nodes=against_nodes, **options
        )
    else:
        result = shapley.explain(position, **options)
    (print_json if as_json else _print)(result)
    if out:
        note(f"Wrote {out}")


def _print(result: "Explanation | Contrast") -> None:
    from chessworth.studies.shapley.page.findings import listings, summary

    for sentence in summary(result):
        print(textwrap.fill(sentence, 80))
    for listing in listings(result):
        print("\n" + textwrap.fill(f"{listing.title}. {listing.note}", 80))
        print_table(listing.header, listing.rows)
