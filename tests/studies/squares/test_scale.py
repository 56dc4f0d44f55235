"""Large corpora: sums over chunks, and results as labels."""

import errno
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.special import expit

import chessworth
from chessworth.compute.bundled import reference_table
from chessworth.compute.errors import ChessworthError
from chessworth.studies.squares import api
from chessworth.studies.squares.method import estimate, sample
from chessworth.studies.squares.method.adjusted import material_lead
from chessworth.studies.squares.method.labels import RESULTS
from chessworth.studies.squares.method.ratings import ELO, values_by_rating
from chessworth.studies.squares.method.scores import cross_validate_paper
from chessworth.studies.squares.method.study import study
from chessworth.studies.squares.method.tables import ValueTables
from chessworth.studies.squares.settings import Squares
from tests.studies.squares.conftest import STARTER


def test_chunks_change_no_number(games, truth, label, monkeypatch):
    few = label(games.where(games.group < 80), truth, 0)
    whole, score = study(few, "all", "made", Squares()), cross_validate_paper(few, 0)
    monkeypatch.setattr(sample, "CHUNK", 700)
    monkeypatch.setattr(estimate, "BLOCK_GAMES", 300)
    assert len(few) > 2 * 700
    chunked = study(replace(few), "all", "made", Squares())
    assert_frame_equal(
        whole.tables.values.drop("key"), chunked.tables.values.drop("key"), abs_tol=1e-6
    )
    assert cross_validate_paper(few, 0) == pytest.approx(score)


def test_values_by_rating_hold_the_gap_equal(games):
    """One position a game, whose result is drawn from known odds. The stronger side is ahead."""
    rng = np.random.default_rng(0)
    rows = games.where(games.quiet)
    number = np.arange(len(rows), dtype=np.int32)
    rows = replace(rows, game=number, group=number, groups=len(rows))
    lead = material_lead(rows) @ [50.0, 150, 160, 250, 450]
    covered = []
    for _ in range(30):
        gap = np.rint(rng.normal(0, 100, len(rows)) + lead).astype(int)
        won = rng.random(len(rows)) < expit((lead + gap) / ELO)
        table = pl.DataFrame({"game": number, "result": np.where(won, "1-0", "0-1")})
        table = table.with_columns(white_elo=1500 + gap // 2, black_elo=1500 + gap // 2 - gap)
        found = values_by_rating(rows, table)
        pawn, knight = found.head(2).to_dicts()
        assert pawn["elo_high"] - pawn["elo_low"] < 25  # ignoring the gap would give 100
        covered += [
            pawn["elo_low"] < 50 < pawn["elo_high"],
            knight["pawns_low"] < 3 < knight["pawns_high"],
        ]
    assert found["rating"].unique(maintain_order=True).to_list() == ["all", "1400 to 1599"]
    assert np.mean(covered) > 0.85


def test_a_users_own_page_is_kept_and_a_failure_changes_nothing(tmp_path, monkeypatch):
    def run(games, **options):
        chessworth.square_values(STARTER, tmp_path, labels="result", max_games=games, **options)

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(ChessworthError, match="--force"):
        run(3)
    assert contents() == {tmp_path / "index.html": b"mine"}
    run(3, force=True)
    before = contents()

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(api, "write_text", full)
    with pytest.raises(ChessworthError, match="space"):
        run(4)
    assert contents() == before


def test_results_need_no_engine_and_unrated_games_say_so(tmp_path, monkeypatch):
    monkeypatch.setenv("CHESSWORTH_STOCKFISH", "/no/engine")
    found = chessworth.square_values(STARTER, tmp_path, labels="result", max_games=40)
    assert found.by_rating.is_empty()
    assert "Too few of these games have both" in (tmp_path / "index.html").read_text()
    assert found.reference["table"] == "the package's"
    assert found.values["beyond_noise"].is_null().all()


def test_a_table_that_replaced_the_packages_is_named_and_tested_against(tmp_path, monkeypatch):
    monkeypatch.setenv("CHESSWORTH_CACHE", str(tmp_path))
    table = tmp_path / "tables/squares.parquet"
    replace(ValueTables.load(reference_table(table.name)), source=RESULTS, games=77).save(table)
    found = chessworth.square_values(
        STARTER, tmp_path / "out", labels="result", max_games=40, ply_step=3
    )
    assert f"({table}). It rests on 77 games" in found.findings[-1]
    assert found.values["beyond_noise"].is_not_null().any()


def test_a_queen_below_a_rook_brings_a_warning(games, truth, label, capsys):
    odd = truth - 5 * (sample.PIECE == 4)
    study(label(games, odd, 0, noise=0.1), "these", "made", Squares())
    assert re.search(r"a queen \(.*\) comes out below a rook", capsys.readouterr().err)
