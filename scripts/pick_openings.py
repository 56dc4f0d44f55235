"""Pick the opening book of `chessworth match` from the GNU Chess book's master games.

    chessworth ingest classic-masters.pgn.zst --out ingested
    python scripts/pick_openings.py ingested/positions.parquet

An opening is the first PLIES plies of a game. Its position occurs once in the book, has equal
material, and is level to Stockfish at each of NODES. `tuning` marks those that tuning may use.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

from chessworth.board.notation import from_fens
from chessworth.board.position import COLUMNS, from_frame
from chessworth.board.rules import in_check, is_capture
from chessworth.compute.frames import write_parquet
from chessworth.evaluators.engine import Engine
from chessworth.search.table import MATERIAL

BOOK = Path(__file__).parent.parent / "src/chessworth/search/book/openings.parquet"
START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
PLIES, NODES, LEVEL = 10, (1, 1000), 0.6
FOR_MATCHES, FOR_TUNING = 5_000, 1_300


def main(positions_file: str) -> None:
    early = pl.scan_parquet(positions_file).filter(pl.col("ply") <= PLIES).collect()
    first = early.filter(ply=0)
    usual = first.filter((from_frame(first) == from_fens([START])).all(axis=1))
    lines = early.filter(pl.col("ply") < PLIES).group_by("game").agg(moves=pl.col("move"))
    book = (
        early.filter(ply=PLIES)
        .join(usual, on="game", how="semi")
        .join(lines, on="game")
        .sort("game")
        .unique(COLUMNS, keep="first", maintain_order=True)
        .sample(fraction=1, shuffle=True, seed=0)
    )
    positions = from_frame(book)
    book = book.filter((MATERIAL.evaluate(positions).pawns == 0) & ~in_check(positions))
    for nodes in NODES:
        positions = from_frame(book)
        labels = Engine(nodes=nodes).evaluate(positions)
        calm = ~is_capture(positions, labels.best_move)
        book = book.filter((np.abs(labels.pawns) <= LEVEL) & calm)
        print(f"{book.height:,} of {len(positions):,} are level at {nodes:,} nodes")
    book = book.head(FOR_MATCHES + FOR_TUNING).select(
        pl.col("moves").list.to_array(PLIES), tuning=pl.int_range(pl.len()) < FOR_TUNING
    )
    write_parquet(BOOK, book)


if __name__ == "__main__":
    main(*sys.argv[1:])
