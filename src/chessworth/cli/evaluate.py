from pathlib import Path
from typing import Annotated, Unpack

import typer

from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.arguments import Uci
from chessworth.lab.options import Json, NoCache, Nodes, With, engine_flags
from chessworth.lab.output import print_json, print_table


@engine_flags
def command(
    fen: Annotated[str | None, typer.Argument(help="A position, in quotes.")] = None,
    fens: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="FENs or EPD, or any file that `positions` reads."),
    ] = None,
    evaluator: With = "stockfish",
    nodes: Nodes = 10_000,
    no_cache: NoCache = False,
    moves: Annotated[bool, typer.Option("--moves", help="Value every legal move too.")] = False,
    plies: Annotated[
        int, typer.Option(min=0, metavar="N", help="Search every line of N half-moves first.")
    ] = 0,
    as_json: Json = False,
    **uci: Unpack[Uci],
) -> None:
    """Give White's expected score and advantage in pawns.

    \b
    Example:
      chessworth evaluate "8/8/8/4k3/8/8/3PK3/8 w" --moves
      chessworth evaluate "8/8/8/4k3/8/8/3PK3/8 w" --with models/endgames/best --plies 2
    """
    if fen is None and fens is None:
        raise ChessworthError("There is nothing to evaluate. Give a FEN, or --fens FILE.")
    import numpy as np

    from chessworth.lab.evaluators import open_evaluator, position_values
    from chessworth.labelled.fens import parse_fens
    from chessworth.labelled.reader import read_fens

    texts, positions = parse_fens([] if fen is None else [fen])
    if fens:
        listed, packed = read_fens(fens)
        texts, positions = texts + listed, np.concatenate([positions, packed])
    judge = open_evaluator(evaluator, nodes=nodes, cache=not no_cache, **uci)
    values = position_values(texts, positions, judge, moves, plies)
    if as_json:
        print_json(values)
        return
    header = ["White's score", "Pawns"]
    print_table(
        ["Position", *header],
        [[v.fen, *_cells(v.score, v.pawns)] for v in values],
        title=f"By {judge.name}",
    )
    for value in values:
        if value.moves:
            rows = [[move.san, *_cells(move.score, move.pawns)] for move in value.moves]
            print_table(["Move", *header], rows, title=f"\nBest first in {value.fen}")


def _cells(score: float, pawns: float | None) -> list[str]:
    return [f"{score:.3f}", "" if pawns is None else f"{pawns:+.2f}"]
