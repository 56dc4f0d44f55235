"""Find a table by its name or path, and the net that ships in the package.

pesto.csv holds the values of Ronald Friederich's PeSTO. docs/arena.md says how tuned.csv and
terms.json are made, and docs/context.md how nnue.npz is.
"""

import json
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.compute.bundled import reference_table, table_origin
from chessworth.compute.errors import ChessworthError
from chessworth.compute.frames import read_parquet
from chessworth.search.nnue import Nnue, read_nnue
from chessworth.search.table import MATERIAL, PHASE_NAMES, REACHABLE, PieceSquareTable, read_table

FOLDER = Path(__file__).parent
TABLE_NAMES = ("material", "paper", "adjusted", "tuned", "pesto")
TERM_NAMES = ("mobility", "influence")


def surveyed_table(method: str, survey: pl.DataFrame) -> PieceSquareTable:
    """`paper` or `adjusted`, from the values that the squares study saves as squares.parquet.

    The paper's method gives the mean evaluation with a piece on a square, for each colour, and no
    piece values. So its table is the classical value plus the mean of the two colours' own views.
    """
    mirrored = np.arange(64) ^ 56
    values = np.zeros((2, 6, 64))
    for index, phase in enumerate(PHASE_NAMES):
        rows = survey.filter(method=method, phase=phase)
        known = pl.when("enough_games").then("value") if method == "paper" else pl.col("value")
        for colour in ("white", "black"):
            own = rows.filter(colour=colour).sort(
                pl.col("square").str.reverse(), maintain_order=True
            )
            board = own.select(known.fill_null(0)).to_numpy().reshape(64, 6).T
            values[index] += (board if colour == "white" else board[:, mirrored]) / 2
    return PieceSquareTable(method, (values + MATERIAL.values * (method == "paper")) * REACHABLE)


def load_table(table: str | Path = "tuned") -> PieceSquareTable:
    """One of `material`, `paper`, `adjusted`, `tuned` and `pesto`, or a CSV file."""
    match table:
        case "material":
            return MATERIAL
        case "paper" | "adjusted":
            return surveyed_table(str(table), read_parquet(reference_table("squares.parquet")))
        case "tuned" | "pesto":
            return read_table(FOLDER / f"{table}.csv", str(table))
        case "nnue":
            raise ChessworthError("nnue is a net. It can play and be exported, but is no table.")
    path = Path(table).expanduser()
    if not path.exists() or path.is_dir():
        raise ChessworthError(
            f"There is no table {str(table)!r}. Give a CSV file, a saved model, nnue, or one of "
            f"{', '.join(TABLE_NAMES)}. To play, it may end in +{' or +'.join(TERM_NAMES)}."
        )
    return read_table(path, str(table))


def load_net() -> Nnue:
    """The net in the package, whose name is `nnue`."""
    return read_nnue(FOLDER / "nnue.npz", "nnue")


def load_named(name: str | Path) -> PieceSquareTable | Nnue:
    """The package's net for `nnue`, and else as `load_table`."""
    return load_net() if name == "nnue" else load_table(name)


def origin(name: str) -> str | None:
    """Where the values of a built-in name come from; None for any other text."""
    if name in ("paper", "adjusted"):
        return table_origin("squares.parquet")
    return "the package's" if name in (*TABLE_NAMES, "nnue") else None


def term_weights(term: str) -> NDArray[np.float64]:
    """In pawns, by phase, piece and count."""
    return np.array(json.loads((FOLDER / "terms.json").read_text())[term])
