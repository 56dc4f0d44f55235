from types import SimpleNamespace

import polars as pl
import pytest

from chessworth.board.notation import to_move
from chessworth.games.api import ingest


@pytest.fixture
def read(tmp_path):
    """Ingest text, bytes or a path, and return all that was written."""

    def run(content, name="games.pgn", keep_duplicates=True, **filters):
        path, out = content, tmp_path / "out"
        if isinstance(content, str | bytes):
            path = tmp_path / name
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        counts = ingest(path, out, keep_duplicates=keep_duplicates, force=True, **filters)
        positions = pl.read_parquet(out / "positions.parquet")
        played = positions.group_by("game", maintain_order=True).agg("move")["move"].to_list()
        return SimpleNamespace(
            counts=counts,
            games=pl.read_parquet(out / "games.parquet"),
            positions=positions,
            rejected=pl.read_csv(out / "rejected.csv"),
            moves=[" ".join(to_move(code).uci() for code in codes if code) for codes in played],
        )

    return run
