import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import typer

from chessworth.lab.options import Json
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
    as_json: Json = False,
) -> None:
    """Show how engaged each piece is, and which are badly placed or trapped.

    \b
    Examples:
      chessworth influence "5k2/pp4p1/4pp2/1P6/7p/P3PKP1/5P1b/2B5 b"
      chessworth influence "5k2/pp4p1/4pp2/1P6/7p/P3PKP1/5P1b/2B5 b" --square h2 --out h2.html
    """
    from chessworth.studies.influence.api import PieceInfluence, piece_influence, position_influence
    from chessworth.studies.influence.page import findings

    found = (
        position_influence(fen, out=out)
        if square is None
        else piece_influence(fen, square, out=out)
    )
    if as_json:
        print_json(found)
        return
    maps = {f"{colour.title()} attacks": rows for colour, rows in found.constraint_maps.items()}
    # The answer comes last, where a long table cannot push it off the screen.
    if isinstance(found, PieceInfluence):
        print_table(*findings.contact_table(found.contacts), left=6)
        _print_diagrams(maps, findings.MAP_LEGEND)
        diagrams = {"Influence": found.influence, "Engagement": found.engagement}
        _print_diagrams(diagrams, *findings.DIAGRAM_LEGENDS)
        print()
        print_table(*findings.score_table([found]))
        _print_text(findings.SCORE_LEGEND)
        print("", *findings.place_hint(found.fen, found), sep="\n")
    else:
        print_table(*findings.score_table(found.pieces))
        _print_text(findings.SCORE_LEGEND)
        _print_diagrams(maps, findings.MAP_LEGEND)
        if worst := findings.least_engaged(found):
            print("", *findings.place_hint(found.fen, worst), sep="\n")
        print("", *findings.verdicts(found), sep="\n")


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
