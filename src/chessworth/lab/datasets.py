"""The project's labelled positions, for a notebook."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from chessworth.board.notation import to_fens, to_move
from chessworth.board.position import from_frame, material_names
from chessworth.compute.errors import ChessworthError
from chessworth.compute.frames import read_parquet
from chessworth.games.split import PARTS
from chessworth.lab.project import DATA
from chessworth.lab.registry import declared, load
from chessworth.learning.plugins import project_root

_FILES = {
    "endgames": DATA / "classified" / "endgames.parquet",
    "squares": DATA / "splits" / "squares.parquet",
}


def stored_rows(
    name: str, project: str | Path | None = None, columns: Sequence[str] | None = None
) -> pl.DataFrame:
    """A dataset as its stage stored it, with packed positions."""
    return read_parquet(Path(project or project_root()) / _FILES[name], columns)


def _endgames(rows: pl.DataFrame) -> pl.DataFrame:
    score = pl.col("score")
    return rows.select(
        white_score=pl.when("white_to_move").then(score).otherwise(1 - score),
        mover_score=score,
        mover_wdl="wdl",
        material=pl.Series(material_names(from_frame(rows)), dtype=pl.String),
        degree="degree",
        mover_walk=pl.col("walk_adjudicated").fill_null(0.5),
        exact="exact",
    )


def _squares(rows: pl.DataFrame) -> pl.DataFrame:
    def uci(column: str) -> pl.Expr:
        names = {code: to_move(code).uci() for code in rows[column].unique() if code}
        return pl.col(column).replace_strict(names, default=None, return_dtype=pl.String)

    return rows.select("pawns", uci("move"), uci("best_move"))


def load_dataset(
    name: str, split: str | None = None, *, project: str | Path | None = None
) -> pl.DataFrame:
    """The labelled positions of `endgames`, `squares` or `context`, with a `fen` for each.

    `split` keeps only `train`, `validation` or `test`. Endgames have `white_score`, which is what
    models and `evaluate` give, and `mover_score`, which is what nets learn. The others have
    `pawns`, for White. `project` is the project's folder; by default the one that the current
    folder is in.
    """
    if name not in (names := [*_FILES, *declared("datasets")]):
        raise ChessworthError(f"There is no dataset {name!r}. Choose from {', '.join(names)}.")
    if split is not None and split not in PARTS:
        raise ChessworthError(f"There is no split {split!r}. Choose from {', '.join(PARTS)}.")
    if name not in _FILES:
        folder = Path(project or project_root())
        parts = [split] if split else PARTS
        return pl.concat(load("datasets", name)(folder, part) for part in parts)
    rows = stored_rows(name, project)
    rows = rows.filter(split=split) if split else rows
    fens = pl.Series("fen", to_fens(from_frame(rows)), pl.String)
    labels = (_endgames if name == "endgames" else _squares)(rows)
    origin = rows.select("white_to_move", "game", "ply", "group", "split", "source")
    return pl.DataFrame([fens, *labels, *origin])
