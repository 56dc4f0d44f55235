import json
import shutil
from xml.etree import ElementTree

import chess
import polars as pl
import pytest
from typer.testing import CliRunner

from chessworth.cli.main import build_app
from chessworth.compute.bundled import BUNDLED_TABLES
from chessworth.compute.errors import ChessworthError
from chessworth.studies.fairy.api import fairy_values
from chessworth.studies.fairy.method.comparison import PLAYED, played_table
from chessworth.studies.fairy.method.published import ENGINE_VALUES, FEN

PUBLISHED = "--method=published"


def fairy(*arguments):
    result = CliRunner().invoke(build_app(), ["fairy", *arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


def test_the_default_is_the_calibrated_method():
    found = fairy("--piece", "commoner", "--json")
    assert (found["method"], found["table"]) == ("calibrated", "the package's")
    assert found["values"]["commoner"] == pytest.approx(3.05, abs=0.6)  # the published one gives 6


def test_the_published_method(shared):
    expected = json.loads((shared / "reference/fairy.json").read_text())["by_these_rules"]
    found = fairy(PUBLISHED, "--json")
    assert (found["totals"], found["values"]) == (expected["totals"], expected["rounded"])
    assert found["squares"]["queen"]["d5"] == 14


def test_pieces_by_notation_and_by_name():
    totals = fairy(PUBLISHED, "--piece=cardinal=NB", "--piece=Chancellor", "--json")["totals"]
    assert (totals["cardinal"], totals["chancellor"]) == (totals["archbishop"], totals["marshall"])


def test_white_on_the_mirrored_position_scores_the_same():
    white = fairy("--fen", chess.Board(FEN).mirror().fen(), "--colour", "white", "--json")
    assert white["totals"] == fairy(PUBLISHED, "--json")["totals"]
    assert white["squares"]["pawn"]["h8"] == 11


def test_a_white_piece_keeps_its_left():
    def score(colour, fen):
        return fairy_values("x=lR", fen=fen, colour=colour).squares["x"]["d4"]

    assert score("white", "1k6/8/8/8/R7/8/8/7K w - - 0 1") == 5
    assert score("black", "1k6/8/8/8/r7/8/8/7K w - - 0 1") == 0


def test_calibrated_values_from_the_bundled_tables(tmp_path):
    out = tmp_path / "values.html"
    result = fairy_values(["short=R2", "commoner"], method="calibrated", out=out)
    values = result.values
    assert sum(abs(values[name] - value) for name, value in ENGINE_VALUES.items()) / 5 < 0.6
    assert values["commoner"] < values["rook"] < values["archbishop"] < values["queen"]
    assert values["short"] < values["rook"]
    assert result.intervals["commoner"][0] < 3.05 < result.intervals["commoner"][1]
    assert all(low <= values[name] < high for name, (low, high) in result.intervals.items())
    assert "95% interval" in out.read_text()


def test_it_says_whose_calibration_it_used(tmp_path, monkeypatch):
    monkeypatch.setenv("CHESSWORTH_CACHE", str(tmp_path))
    shutil.copytree(BUNDLED_TABLES, tmp_path / "tables")
    assert "The calibration table is your own" in fairy()


def test_only_the_named_pieces_are_played(tmp_path):
    out = tmp_path / "played.csv"
    play = ["--method", "played", "--games", "80", "--depth", "1", "--json", "--out", str(out)]
    found = fairy(*play, "--piece", "phoenix=WA", "--piece", "mao")
    assert list(found["values"]) == list(found["intervals"]) == ["phoenix", "mao"]
    assert found["games"]["mao"] >= 72  # 80, less the arrays that allow a quick mate
    calibrated = fairy_values("mao", method="calibrated").values["mao"]
    assert found["starts"]["mao"] == round(calibrated, 2)
    assert pl.read_csv(out).schema == played_table().schema


def test_with_no_piece_the_shipped_values_are_given(tmp_path):
    fairy("--method", "played", "--out", str(tmp_path / "played.csv"))
    assert (tmp_path / "played.csv").read_text() == PLAYED.read_text()


@pytest.mark.parametrize("method", [PUBLISHED, "--method=calibrated"])
def test_names_stay_text(tmp_path, method):
    name = "<b>[red]&"
    assert name in fairy(method, "--piece", f"{name}=W", "--out", str(tmp_path / "boards.svg"))
    assert name in "".join(ElementTree.parse(tmp_path / "boards.svg").getroot().itertext())
    fairy(method, "--piece", f"{name}=W", "--out", str(tmp_path / "page.html"))
    assert name not in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--piece", "rose=qN"], "'q' is not supported"),
        (["--piece", "x="], "1 to 100 characters"),
        (["--piece", "=N"], "not a piece's name"),
        (["--piece", "x=N", "--piece", "x=B"], "Rename one"),
        (["--fen", ""], "not a FEN"),
        (["--method", "calibrated", "--fen", FEN], "Leave out"),
        (["--out", "boards.png"], ".svg or .csv"),
        (["--piece", "camel", "--games", "100"], "Add --method played"),
        (["--method", "played", "--depth", "2"], "a --piece to play"),
        (["--method", "played", "--piece", "camel", "--games", "0"], "games: .* 16"),
        (["--method", "played", "--piece", "camel", "--start", "nan"], "start: "),
        (["--method", "played", "--piece", "camel", "--out", "camel.png"], ".svg or .csv"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ChessworthError, match=message):
        fairy(*arguments)
