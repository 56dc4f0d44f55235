import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import typer

from chessworth.lab.options import Force, Json
from chessworth.lab.output import print_json, print_table


def command(
    fen: Annotated[str, typer.Argument(help="A position, in quotes.")],
    square: Annotated[
        str | None,
        typer.Option(
            "--square", metavar="SQUARE", help="Show this piece's mobility table and diagrams."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the boards, as .html or .svg.")
    ] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Show how engaged each piece is, which are badly placed or trapped, and why.

    \b
    Examples:
      chessworth influence "5k2/pp4p1/4pp2/1P6/7p/P3PKP1/5P1b/2B5 b"
      chessworth influence "5k2/pp4p1/4pp2/1P6/7p/P3PKP1/5P1b/2B5 b" --square h2 --out h2.html
    """
    import chess

    from chessworth.studies.influence.api import PieceInfluence, piece_influence, position_influence
    from chessworth.studies.influence.page import section as text

    found = (
        position_influence(fen, out=out, force=force)
        if square is None
        else piece_influence(fen, square, out=out, force=force)
    )
    if as_json:
        print_json(found)
        return
    board = chess.Board(found.fen)
    maps = {f"{colour.title()} attacks": rows for colour, rows in found.constraint_maps.items()}
    # The answer comes last, where a long table cannot push it off the screen.
    if isinstance(found, PieceInfluence):
        print_table(*text.contact_table(found.contacts), left=6)
        _print_diagrams(maps, text.MAP_LEGEND)
        diagrams = {"Influence": found.influence, "Engagement": found.engagement}
        _print_diagrams(diagrams, *text.DIAGRAM_LEGENDS)
        print()
        print_table(*text.score_table([found]))
        _print_text(text.SCORE_LEGEND, text.table_text(found.table))
        _print_text("", text.obstruction_text(board, found, found.obstruction), text.ADVICE_LEGEND)
    else:
        print_table(*text.score_table(found.pieces))
        _print_text(text.SCORE_LEGEND, text.table_text(found.table))
        _print_diagrams(maps, text.MAP_LEGEND)
        for piece, blocked in zip(text.least_engaged(found), found.obstructions, strict=True):
            _print_text("", text.obstruction_text(board, piece, blocked))
        if found.obstructions:
            _print_text(text.ADVICE_LEGEND)
        print("", *text.problem_pieces(found), sep="\n")


def _print_text(*paragraphs: str) -> None:
    print(*(textwrap.fill(paragraph, 80) for paragraph in paragraphs), sep="\n")


def _print_diagrams(diagrams: Mapping[str, Sequence[str]], *legends: str) -> None:
    columns = [
        [
            f"  {title}",
            *(f"{8 - index} {' '.join(row)}" for index, row in enumerate(rows)),
            "  a b c d e f g h",
        ]
        for title, rows in diagrams.items()
    ]
    lines = ("".join(cell.ljust(24) for cell in row).rstrip() for row in zip(*columns, strict=True))
    print("", *lines, sep="\n")
    _print_text(*legends)
