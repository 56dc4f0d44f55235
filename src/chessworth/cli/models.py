"""The commands that decide between trained models."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from chessworth.lab.options import Force, Json
from chessworth.lab.output import print_json, print_table

if TYPE_CHECKING:
    from chessworth.lab.compare.paired import Comparison

Model = Annotated[
    str,
    typer.Argument(
        metavar="MODEL",
        help="A folder, FOLDER@REVISION (git's or a DVC experiment), or models:/NAME/VERSION.",
    ),
]


def _print_comparison(found: "Comparison") -> None:
    from chessworth.lab.compare.page import CATEGORY_HEADER, category_row, change_lines

    print(found.sentence, *found.notes, "", sep="\n")
    rows = [
        ["First", found.models[0], f"{found.first:.4f}"],
        ["Second", found.models[1], f"{found.second:.4f}"],
    ]
    title = f"On {found.positions:,} {found.split} positions from {found.games:,} games:"
    print_table(["Model", "Is", "MSE"], rows, title=title, left=2)
    print("", *change_lines(found.changed), "", sep="\n")
    print_table(CATEGORY_HEADER, map(category_row, found.by_category))


def compare(
    first: Model,
    second: Model,
    split: Annotated[
        Literal["validation", "test"],
        typer.Option(help="Choose on validation; score the test set last."),
    ] = "validation",
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the .html page.")] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Say whether one model is really better than another, on the same held-out positions.

    The page, with the positions where they differ most, is also logged to MLflow.

    \b
    Example:
      chessworth compare models/endgames/degree models/endgames/single --out compared.html
    """
    from chessworth.lab.compare import api

    found = api.compare(first, second, split=split, out=out, force=force)
    if as_json:
        print_json(found)
        return
    _print_comparison(found)
    print(f"\nThe page is {f'{out}, and ' if out else ''}in MLflow's experiment `comparisons`.")


def promote(
    model: Model,
    force: Annotated[bool, typer.Option("--force", help="Promote it even if it loses.")] = False,
    undo: Annotated[
        bool,
        typer.Option("--undo", help="Bring back the champion before. MODEL may be the study."),
    ] = False,
    as_json: Json = False,
) -> None:
    """Make a model models:/STUDY@champion, if it beats the present one beyond noise.

    \b
    Example:
      chessworth promote models/endgames/single
      chessworth promote endgames --undo
    """
    from chessworth.lab.compare import api

    result = api.promote(model, force=force, undo=undo)
    if as_json:
        print_json(result)
        return
    if result.comparison:
        print(result.comparison.sentence, *result.comparison.notes, sep="\n")
    print(result.sentence)
    if result.promoted and not undo:
        print(f"To undo it: chessworth promote {result.study} --undo")
