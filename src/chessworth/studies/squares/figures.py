"""Square values as static heatmaps, for files, MLflow and the README."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import polars as pl
from markupsafe import Markup

from chessworth.board.position import PIECE_NAMES, SQUARE_NAMES
from chessworth.pages.boards import Scale, heatmap_svg
from chessworth.studies.squares.method.estimate import win_probability
from chessworth.studies.squares.method.sample import COLOURS, Floats
from chessworth.studies.squares.method.tables import ValueTables

LEAST_REACH = 0.1
"""Pawns from the middle of a colour scale to its end, at the least."""


def _hover(row: dict[str, float], write: Callable[[float], str], unit: str) -> str:
    if row["value"] is None:
        return f"{row['square']}: no games"
    value, low, high = (write(row[name]) for name in ("value", "low", "high"))
    return f"{row['square']}: {value} {unit} (95% interval {low} to {high}), {row['games']:,} games"


def square_map(
    table: pl.DataFrame,
    colour: str,
    piece: str,
    title: str,
    *,
    win: bool = False,
    only_marked: bool = False,
) -> Markup:
    """One piece of a table, in pawns or as win probability, with key squares outlined.

    With `only_marked`, the other squares get no colour.
    """
    rows = table.filter(colour=colour, piece=piece)
    rows = rows.sort(pl.col("square").cast(pl.Enum(SQUARE_NAMES)))
    base, values = rows["base"][0], rows["value"].to_numpy()
    enough = rows["enough_games"].to_numpy()
    reach = np.abs(values[enough] - base).max(initial=LEAST_REACH)

    def shown(pawns: Floats | float) -> Floats:
        return 100 * win_probability(np.subtract(pawns, base)) if win else np.asarray(pawns)

    unit, digits = ("% win probability", ".1f") if win else ("pawns", ".2f" if base else "+.2f")
    return heatmap_svg(
        shown(values),
        title,
        Scale(float(shown(base - reach)), float(shown(base + reach)), unit),
        number_format=digits,
        hover=[_hover(row, lambda x: format(shown(x), digits), unit) for row in rows.to_dicts()],
        greyed=np.flatnonzero(rows["possible"].to_numpy() & ~enough).tolist(),
        plain=np.flatnonzero(~rows["key"].to_numpy() & only_marked).tolist(),
        marked=np.flatnonzero(rows["key"].to_numpy()).tolist(),
    )


def difference_map(table: pl.DataFrame, colour: str, piece: str, title: str) -> Markup:
    """One piece's differences from the reference, coloured where they are beyond noise."""
    differences = table.with_columns(
        value="difference",
        low="difference_low",
        high="difference_high",
        base=0.0,
        enough_games=pl.col("enough_games") & pl.col("difference").is_not_null(),
        key=pl.col("beyond_noise").fill_null(False),
    )
    return square_map(differences, colour, piece, title, only_marked=True)


def method_maps(corpora: Sequence[ValueTables], method: str) -> Iterator[tuple[str, Markup]]:
    """File names and heatmaps of every piece. The names are the same for both methods.

    The first corpus is the reference, and any other has been compared with it.
    """
    for colour in COLOURS:
        for piece in PIECE_NAMES:
            file, what = f"{colour}-{piece}", f"{colour.capitalize()} {piece}, {method} method"
            table = corpora[0].table(method)
            yield f"{file}.svg", square_map(table, colour, piece, what)
            yield f"{file}.win-probability.svg", square_map(table, colour, piece, what, win=True)
            for corpus in corpora[1:]:
                table, title = corpus.table(method), f"{what}: {corpus.name}"
                yield f"{file}.player.svg", square_map(table, colour, piece, title)
                title += f" against {corpora[0].name}"
                yield f"{file}.difference.svg", difference_map(table, colour, piece, title)
