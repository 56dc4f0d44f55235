import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Unpack

import typer

from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.arguments import Uci
from chessworth.lab.options import (
    Encoding,
    Force,
    Json,
    NoCache,
    Nodes,
    With,
    engine_flags,
    parse_options,
)
from chessworth.lab.output import print_json, print_table

if TYPE_CHECKING:
    from chessworth.studies.shapley.method.explanation import Contrast, Explanation
    from chessworth.studies.shapley.method.reasons import MoveReasons


@engine_flags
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
    encoding: Encoding = None,
    reasons_only: Annotated[
        bool, typer.Option("--reasons-only", help="With --move, skip the slower Shapley values.")
    ] = False,
    against: Annotated[
        str | None, typer.Option(metavar="EVALUATOR", help="Compare with a second evaluator.")
    ] = None,
    against_nodes: Annotated[
        int | None, typer.Option(min=1, help="Compare with a second node limit.")
    ] = None,
    against_option: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="Compare with this UCI option set; repeatable."),
    ] = None,
    against_depth: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Compare with a search to this depth.")
    ] = None,
    no_cache: NoCache = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a page (.html), .svg or .json.")
    ] = None,
    force: Force = False,
    as_json: Json = False,
    **uci: Unpack[Uci],
) -> None:
    """Show which pieces matter most to a position, or why a move works or fails.

    \b
    Examples:
      chessworth explain "k7/rqQ3K1/8/8/8/5B2/8/8 w" --out pins.html
      chessworth explain "k7/rqQ3K1/8/8/8/5B2/8/8 w" --against-nodes 100000
      chessworth explain games.pgn --game 3 --move 17... --reasons-only
    """
    second = {"against": against, "against_nodes": against_nodes, "against_depth": against_depth}
    compare = any(second.values()) or bool(against_option)
    if compare and move is not None:
        raise ChessworthError("A move and a second evaluator do not go together. Choose one.")
    if reasons_only and move is None:
        raise ChessworthError("--reasons-only explains a move. Give one with --move.")
    from chessworth.compute.progress import note
    from chessworth.studies.shapley import api

    common: dict[str, Any] = {"evaluator": evaluator, "nodes": nodes, "cache": not no_cache}
    common |= {"out": out, "force": force, **uci}
    sampled: dict[str, Any] = common | {"budget": budget, "seed": seed}
    show = print_json if as_json else _print_values
    if move is not None and reasons_only:
        reasons = api.move_reasons(position, move, game=game, encoding=encoding, **common)
        (print_json if as_json else _print_reasons)(reasons)
    elif move is not None:
        early = None if as_json else _print_reasons
        show(
            api.explain_move(
                position, move, game=game, encoding=encoding, on_reasons=early, **sampled
            )
        )
    elif api.names_a_file(position):
        raise ChessworthError("A PGN file needs a move: --move 17 for White's, 17... for Black's.")
    elif compare:
        sampled |= {**second, "against_options": parse_options(against_option)}
        show(api.compare_explanations(position, **sampled))
    else:
        show(api.explain(position, **sampled))
    if out:
        note(f"Wrote {out}")


def _print_reasons(found: "MoveReasons") -> None:
    from chessworth.studies.shapley.page import reasons

    print(textwrap.fill(reasons.judgement_sentence(found), 80))
    print(textwrap.fill(f"The line: {reasons.variation(found)}", 80, break_on_hyphens=False))
    header, rows = reasons.table(found)
    if rows:
        print("\n" + textwrap.fill(f"{reasons.title(found)}. {reasons.LEGEND}", 80))
        print_table(header, rows, left=3)
    print(flush=True)  # a pipe should not have to wait for the Shapley values


def _print_values(result: "Explanation | Contrast") -> None:
    from chessworth.studies.shapley.page.findings import listings, summary

    for sentence in summary(result):
        print(textwrap.fill(sentence, 80))
    for listing in listings(result):
        print("\n" + textwrap.fill(f"{listing.title}. {listing.note}", 80))
        print_table(listing.header, listing.rows)
