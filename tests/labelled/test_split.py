"""The command, the stage, and the split that they make."""

import json
import random

import chess
import numpy as np
import polars as pl
import pytest

from chessworth.board.notation import from_boards, from_fens
from chessworth.board.symmetry import mirror_keys
from chessworth.board.tactics import exchange_gain
from chessworth.compute.errors import ChessworthError
from chessworth.labelled import reader, split
from chessworth.labelled.scale import is_quiet
from chessworth.labelled.shards import SPLITS, Shards
from chessworth.labelled.split import prepare_positions
from chessworth.studies.positions import stages
from chessworth.studies.positions.command import command

QUIET = "8/8/8/4k3/8/8/3PK3/8 b - -"


def pipes(rows):
    return [f"{row.fen} | {row.cp} | {row.result}" for row in rows]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def everything(folder):
    """Each stored row's split and target, by its mirror key."""
    batches = {name: Shards(folder).read(name) for name in SPLITS}
    return {
        key: (name, pawns)
        for name, batch in batches.items()
        for key, pawns in zip(mirror_keys(batch.positions), batch.pawns, strict=True)
    }


@pytest.mark.parametrize("step", [1, 5, -1])
def test_a_game_is_not_divided_between_splits(rows, write, tmp_path, step):
    rows = rows[::step]
    counts = prepare_positions(write(pipes(rows)), tmp_path / "out")
    stored = everything(tmp_path / "out")
    splits = {}
    for row, key in zip(rows, mirror_keys(from_boards(row.board for row in rows)), strict=True):
        if key in stored and row.board.ply() > 20:  # openings are shared
            splits.setdefault(row.game, set()).add(stored[key][0])
    assert max(map(len, splits.values())) == 1
    assert set.union(*splits.values()) == set(SPLITS)
    assert counts.train > 0.6 * counts.positions


def test_repeats_and_mirror_images_are_kept_once_and_all_rows_counted(rows, write, tmp_path):
    once = prepare_positions(write(pipes(rows)), tmp_path / "once")
    mirrored = [f"{row.board.mirror().fen()} | {-row.cp} | {1 - row.result}" for row in rows]
    twice = prepare_positions([tmp_path / "data", write([*mirrored, "x"], "b")], tmp_path / "twice")
    assert twice.positions == once.positions == len(everything(tmp_path / "twice"))
    assert twice.duplicates == once.duplicates + len(rows)
    assert once.positions + once.duplicates + once.decided + once.not_quiet == len(rows)
    listed = pl.read_csv(tmp_path / "twice/rejected.csv")
    assert listed.select("source", "line").rows() == [(str(tmp_path / "b"), len(rows) + 1)]


def test_the_shards_do_not_depend_on_portions_buckets_or_workers(
    rows, write, tmp_path, monkeypatch
):
    path = write(pipes(rows + rows[:1] * 100))
    prepare_positions(path, tmp_path / "a")
    monkeypatch.setattr(reader, "PORTION_SIZE", 1)
    monkeypatch.setattr(split, "BUCKET_ROWS", 55)
    monkeypatch.setenv("CHESSWORTH_WORKERS", "1")
    prepare_positions(path, tmp_path / "b")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


@pytest.mark.slow
def test_dask_gives_the_same_shards(rows, write, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(reader, "PORTION_SIZE", 1)
    path = write(pipes(rows * 2))
    prepare_positions(path, tmp_path / "a")
    options = {"n_workers": 2, "processes": False, "dashboard_address": None, "host": "127.0.0.1"}
    with distributed.LocalCluster(**options, protocol="tcp") as cluster:
        monkeypatch.setenv("CHESSWORTH_SCHEDULER", cluster.scheduler_address)
        prepare_positions(path, tmp_path / "b")
        assert cluster.scheduler.n_tasks > 2
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_of_a_positions_rows_only_the_deepest_first_line_counts(write, tmp_path):
    mate = "6k1/8/6K1/8/8/8/8/R7 w - -"
    rows = [f"{QUIET},e5d5,20,10,", f"{QUIET},e5e4,30,0,", f"{QUIET},e5f6,30,300,"]
    rows += [f"{mate},a1a8,30,,1", f"{mate},a1b1,30,700,"]
    counts = prepare_positions(write(["fen,line,depth,cp,mate", *rows]), tmp_path / "out")
    assert (counts.positions, counts.duplicates, counts.decided) == (1, 3, 1)
    assert list(everything(tmp_path / "out").values()) == [("train", 0)]


@pytest.mark.parametrize(
    ("line", "blend", "target", "share"),
    [
        (f"{QUIET} | 100 | 0.0", 0, 1, 0),
        (f"{QUIET} | 100 | 0.0", 0.25, -0.25, 0.25),
        (f"{QUIET} ce -100;", 0.25, 1, 0),
        (f"{QUIET} [1.0]", 0, 4, 1),
    ],
)
def test_results_are_blended_in_or_stand_alone(write, tmp_path, line, blend, target, share):
    prepare_positions(write([line]), tmp_path / "out", blend=blend)
    shards = Shards(tmp_path / "out")
    assert shards.read("train").pawns.tolist() == [target]
    assert shards.result_share == share


def test_quiet_is_what_python_chess_finds(rows):
    boards = [row.board for row in rows[::3]]
    found = is_quiet(from_boards(boards), np.zeros(len(boards), np.uint16))
    truth = [
        not board.is_check()
        and all(exchange_gain(board, move) <= 0 for move in board.generate_legal_captures())
        for board in boards
    ]
    assert np.mean(found == truth) > 0.97  # the kernel's recaptures overlook pins


@pytest.mark.parametrize(
    ("fen", "quiet"),
    [
        ("7k/P7/8/8/8/8/8/K7 w", False),
        ("1r5k/7r/8/8/8/8/8/K7 w", True),
        ("7k/P6r/8/8/8/8/7r/K7 b", False),
        ("7k/8/8/3pP3/8/8/8/K7 w - d6", False),
        ("7k/2p5/8/3pP3/8/8/8/K7 w - d6", True),
        ("3r3k/8/8/3p4/8/8/3R4/K2R4 w", False),
        ("7k/5Q2/8/8/8/8/8/K7 b", False),
    ],
)
def test_promotions_en_passant_batteries_and_stalemate(fen, quiet):
    assert is_quiet(from_fens([fen]), np.zeros(1, np.uint16)).tolist() == [quiet]


def test_the_command_reports_its_files_and_replaces_only_its_own(rows, write, tmp_path, capsys):
    path, out = write(f"{row.fen},{row.cp * row.sign / 100}" for row in rows), tmp_path / "out"
    command([str(path)], out, max_positions=2000, as_json=True)
    printed = json.loads(capsys.readouterr().out)
    file = {"path": str(path), "format": "csv", "view": "mover", "unit": "pawns", "rows": 2000}
    assert printed["files"] == [file]
    assert printed["positions"] == len(everything(out))
    command([str(path)], out, unit="2", max_positions=1)
    assert not (out / "test-00000.npy").exists()
    (out / "rejected.csv").write_text("mine")
    with pytest.raises(ChessworthError, match="--force"):
        command([str(path)], out)


def test_nothing_is_written_if_no_position_is_left(write, tmp_path):
    with pytest.raises(ChessworthError, match=r"No position is left.* 1 decided"):
        prepare_positions(write([f"{chess.STARTING_FEN} ce 2000;"]), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_stage_reads_a_folder_and_goes_stale_with_it(rows, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    write(["positions: {files: mine}", "split: {validation: 0.3}"], "params.yaml")
    write(["About these"], "mine/README.md")
    settings = stages.PositionFiles(files="mine")
    digests = [stages.check(stages.PositionFiles())]
    for name, lines in (
        ("a", rows[:900]),
        ("b", rows[900:]),
        ("a", random.Random(0).sample(rows, 9)),
    ):
        write(pipes(lines), f"mine/{name}")
        digests.append(stages.check(settings))
        assert stages.check(settings) == digests[-1]
    assert len({digest["positions"] for digest in digests}) == 4
    stages.run()
    counts = json.loads(stages.COUNTS.read_text())
    assert len(counts["files"]) == 2
    assert Shards(stages.SHARDS).count("validation") == counts["validation"] > counts["test"] > 0
