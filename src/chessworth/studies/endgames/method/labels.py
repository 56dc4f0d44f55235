"""Label positions of 3 to 5 pieces as won, drawn or lost."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field
from scipy.stats import binomtest

from chessworth.board.position import (
    COLUMNS,
    Positions,
    distinct,
    from_frame,
    material_names,
    piece_count,
    white_to_move,
)
from chessworth.board.symmetry import hashes
from chessworth.compute.errors import ChessworthError
from chessworth.compute.progress import warn
from chessworth.compute.settings import Settings
from chessworth.evaluators.exact import ExactEvaluator, Syzygy, tables_needed, wdl_score
from chessworth.evaluators.protocol import Evaluator
from chessworth.evaluators.table import LabelTable

MIN_PIECES, MAX_PIECES = 3, 5


class LabelEndgames(Settings):
    tables: Path = Path("data/starter/endgame-wdl.csv.zst")
    """A label table, or a folder of Syzygy tables, of label tables (*.csv*), or of both."""
    cursed_as_draw: bool = True
    """Count a win that the fifty-move rule spoils as a draw."""
    max_missing: float = Field(default=0.01, ge=0, le=1)
    """Stop if more than this share of the positions has no value."""
    use_engine: bool = False
    """Let the engine label the positions that no table has. Those labels are not exact."""
    engine_nodes: int = Field(default=10_000, ge=1)
    """The engine's node limit for that."""
    engine_win: float = Field(default=1.5, gt=0)
    """The advantage in pawns from which the engine's label is a win."""
    engine_checks: int = Field(default=1000, ge=0)
    """Positions with an exact value on which the engine's agreement is measured."""


def open_tables(path: Path) -> list[ExactEvaluator]:
    """A label table, or what a folder holds: label tables first, as they are faster to look up."""
    if not path.is_dir():
        return [LabelTable(path)]
    tables: list[ExactEvaluator] = [LabelTable(file) for file in sorted(path.glob("*.csv*"))]
    return [*tables, Syzygy(path)] if not tables or any(path.glob("*.rtbw")) else tables


def _engine_wdl(engine: Evaluator, positions: Positions, win: float) -> NDArray[np.float64]:
    pawns = engine.evaluate(positions).pawns * np.where(white_to_move(positions), 1, -1)
    return 2 * np.sign(pawns) * (np.abs(pawns) >= win)


def _agreement(
    engine: Evaluator, positions: Positions, wdl: NDArray[np.float64], settings: LabelEndgames
) -> dict[str, float]:
    """How often the engine's label is the exact one, on a sample chosen by hash."""
    sample = np.argsort(hashes(positions))[: settings.engine_checks]
    if not len(sample):
        return {}
    guesses = _engine_wdl(engine, positions[sample], settings.engine_win)
    agreed = int(np.sum(wdl_score(guesses) == wdl_score(wdl[sample], settings.cursed_as_draw)))
    low, high = binomtest(agreed, len(sample)).proportion_ci(method="wilson")
    return {
        "engine_agreement": agreed / len(sample),
        "engine_agreement_low": float(low),
        "engine_agreement_high": float(high),
    }


def _missing_tables(positions: Positions, tables: Sequence[ExactEvaluator]) -> str:
    present = {name for table in tables if isinstance(table, Syzygy) for name in table.tables}
    needs: Counter[str] = Counter()
    for material, count in Counter(material_names(positions).tolist()).items():
        absent = tables_needed(material) - present
        needs.update(dict.fromkeys([material] if material in absent else sorted(absent), count))
    names = [name for name, _ in needs.most_common()]
    if not names:
        return "They have castling rights, which no table covers"
    more = f" and {len(names) - 8} more" if len(names) > 8 else ""
    return f"Missing tables, most needed first: {', '.join(names[:8])}{more}"


def label_endgames(
    positions: pl.DataFrame,
    settings: LabelEndgames,
    tables: Sequence[ExactEvaluator],
    engine: Evaluator | None = None,
) -> tuple[pl.DataFrame, dict[str, float]]:
    """The rows of 3 to 5 pieces with `wdl` and `score` for the side to move, and `source`.

    The first table that knows a position labels it; an `engine` gets the rest, marked by `exact`
    being false. The counts that come with the rows are of distinct positions.
    """
    pieces = piece_count(from_frame(positions))
    frame = positions.filter((pieces >= MIN_PIECES) & (pieces <= MAX_PIECES))
    if frame.is_empty():
        raise ChessworthError(f"No game reaches {MAX_PIECES} pieces. Give games with endings.")
    unique, inverse = distinct(from_frame(frame))
    wdl, source = np.full(len(unique), np.nan), np.zeros(len(unique), np.uint32)
    for number, table in enumerate(tables):
        rows = np.isnan(wdl)
        wdl[rows], source[rows] = table.wdl(unique[rows]), number
    exact = ~np.isnan(wdl)
    names = [table.name for table in tables]
    counts: dict[str, float] = {"positions": len(unique), "exact": int(exact.sum())}
    if engine:
        wdl[~exact] = _engine_wdl(engine, unique[~exact], settings.engine_win)
        source[~exact] = len(names)
        names.append(f"{engine.name} (not exact)")
        counts["by_engine"] = int(np.sum(~exact & ~np.isnan(wdl)))
        counts |= _agreement(engine, unique[exact], wdl[exact], settings)

    missing = np.isnan(wdl)
    counts["missing"] = int(missing.sum())
    if missing.any():
        problem = (
            f"{missing.sum():,} of {len(unique):,} endgame positions ({missing.mean():.1%}) have "
            f"no value. {_missing_tables(unique[missing], tables)}."
        )
        if missing.mean() > settings.max_missing or missing.all():
            raise ChessworthError(
                f"{problem}\nRun `chessworth download syzygy` and set label_endgames.tables to "
                "its folder, or raise label_endgames.max_missing."
            )
        warn(problem)
    labelled = frame.select("game", "ply", *COLUMNS).with_columns(
        wdl=pl.Series(np.nan_to_num(wdl).astype(np.int8)[inverse]),
        score=pl.Series(wdl_score(wdl, settings.cursed_as_draw)[inverse], dtype=pl.Float32),
        source=pl.Series(names).gather(source[inverse]),
        exact=pl.Series(exact[inverse]),
    )
    return labelled.filter(~missing[inverse]), counts
