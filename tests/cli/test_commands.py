"""What all commands promise, and the ones that have no study of their own."""

import json
import subprocess
import sys

import polars as pl
import pytest
import typer
from typer.testing import CliRunner

import chessworth
from chessworth.cli.main import AUDIENCES, build_app
from tests.conftest import ROOT

NAMES = sorted(typer.main.get_command(build_app()).commands)
PAWN_ENDING = "8/8/8/4k3/8/8/3PK3/8 w - - 0 1"
KASPAROV = str(ROOT / "data/starter/kasparov.pgn.zst")


def run(folder, *arguments, options=()):
    command = [sys.executable, *options, "-m", "chessworth", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def imported(result):
    assert result.returncode == 0, result.stderr[-2000:]
    return {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


@pytest.mark.parametrize("name", NAMES)
def test_help_has_an_example(name):
    assert (
        f"chessworth {name}"
        in CliRunner().invoke(build_app(), [name, "--help"]).stdout.partition("Example")[2]
    )


def test_every_command_has_its_audience():
    assert set(NAMES) <= set(" ".join(AUDIENCES.values()).split())


def test_help_imports_nothing_heavy(tmp_path):
    modules = imported(run(tmp_path, "--help", options=["-X", "importtime"]))
    assert "typer" in modules
    assert not modules & {"numpy", "polars", "numba", "chess", "pydantic"}


@pytest.mark.parametrize(
    "arguments",
    [
        ["evaluate", PAWN_ENDING],
        ["explain", PAWN_ENDING, "--out", "page.html"],
        ["influence", PAWN_ENDING],
        ["multiway", PAWN_ENDING, "--depth", "1"],
        ["fairy"],
        ["ingest", KASPAROV, "--out", "games"],
        ["squares", KASPAROV, "--out", "squares", "--max-games", "3", "--nodes", "10"],
        ["init", "lab"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_commands_work_in_any_folder_without_torch_or_mlflow(stockfish, tmp_path, arguments):
    result = run(tmp_path, *arguments, "--json", options=["-X", "importtime"])
    assert not imported(result) & {"torch", "mlflow", "optuna", "dvc"}
    assert json.loads(result.stdout)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["evaluate", "8/8/8/8/8/8/8/K7 w"], "a king is missing"),
        (["evaluate", PAWN_ENDING, "--with", "nothing"], "no evaluator 'nothing'"),
        (["ingest", "absent.pgn", "--out", "games"], "absent.pgn does not exist"),
        (["squares", KASPAROV, "--out", "out", "--player", "Kasparof"], "Kasparov"),
        (["summary"], "dvc repro"),
        (["ui"], "chessworth init"),
        (["init", str(ROOT)], "not an empty folder"),
    ],
)
def test_bad_input_gets_a_line_or_two_and_status_2(tmp_path, arguments, cause):
    result = run(tmp_path, *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
    assert len(result.stderr.splitlines()) <= 2


def test_evaluate_keeps_the_order_and_has_no_pawns_from_a_table(tmp_path):
    table = ROOT / "data/starter/endgame-wdl.csv.zst"
    rows = pl.read_csv(table).sample(20, seed=0, shuffle=True)
    (tmp_path / "fens.txt").write_text("\n".join(rows["fen"]))
    arguments = ["evaluate", "--fens", str(tmp_path / "fens.txt"), "--with", str(table), "--json"]
    found = json.loads(CliRunner().invoke(build_app(), arguments).stdout)
    for (fen, wdl), value in zip(rows.iter_rows(), found, strict=True):
        mover = {2: 1, -2: 0}.get(wdl, 0.5)
        assert value["fen"].startswith(fen)
        assert (value["score"], value["pawns"]) == (mover if " w " in fen else 1 - mover, None)


def test_every_public_name_can_be_imported_and_is_documented():
    reference = (ROOT / "docs/api.md").read_text()
    for name in chessworth.__all__:
        assert getattr(chessworth, name).__doc__
        assert f"`{name}" in reference
