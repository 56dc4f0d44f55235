import json

import chess
import chess.pgn
import polars as pl
import pytest
from typer.testing import CliRunner

import chessworth
from chessworth.cli.main import build_app
from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.engine import Engine
from chessworth.studies.coach.method.selection import latest_games

QUICK = {"nodes": 2000}


def annotated(knight_loss, piece_loss=0.1):
    """White's knight moves each cost `knight_loss` pawns, which Black's pawn moves give back."""
    line = [("e4", 0), ("e5", 0), ("Nf3", -knight_loss), ("a6", 0), ("Bc4", -piece_loss)]
    line += [("Nf6", 0)]
    return " ".join(f"{san} {{[%eval {value:.2f}]}}" for san, value in line) + " 1/2-1/2"


def test_a_knight_habit_is_found_from_recorded_evaluations(write_games, tmp_path, monkeypatch):
    def absent():
        raise ChessworthError("There is no Stockfish.")

    monkeypatch.setattr("chessworth.studies.coach.api.find_stockfish", absent)
    games = [(annotated(2 + n / 50), {"Black": f"foe{n}"}) for n in range(30)]
    path = write_games(("1. e4 e5 *", {}), *games)
    found = chessworth.coach(path, "anna", tmp_path / "out", labels="eval")
    topics = {topic.topic: topic for topic in found.topics}
    moves = pl.read_csv(tmp_path / "out/moves.csv")

    assert (found.games, moves["game"].min(), moves["ply"].min(), moves.height) == (30, 2, 1, 180)
    knights = moves.filter(piece="knight").group_by("mine").agg(pl.col("loss").mean()).sort("mine")
    assert [topics["knight"].peers, topics["knight"].player] == pytest.approx(
        knights["loss"].to_list(), abs=0.01
    )
    assert (found.lessons[0].topic, found.lessons[0].beyond_noise) == ("knight", True)
    assert [drill.played for drill in found.lessons[0].positions] == ["Nf3"] * 3
    assert any("when you move a pawn" in strength for strength in found.strengths)
    assert not {"time trouble", "losses on time"} & set(topics)
    assert any("no clock times" in note for note in found.notes)
    assert not (tmp_path / "out/drills.pgn").exists()


def test_three_games_give_a_small_page_and_true_drills(stockfish, blunders, tmp_path):
    out = tmp_path / "out"
    arguments = ["coach", str(blunders), "--player", "Anna", "--out", str(out), "--nodes", "2000"]
    found = json.loads(CliRunner().invoke(build_app(), [*arguments, "--json"]).stdout)
    assert (found["games"], found["record"]["losses"], found["record"]["losses_on_time"]) == (
        3,
        3,
        1,
    )
    assert not any(topic["beyond_noise"] for topic in found["topics"])
    assert "too few" in found["notes"][0]
    assert "Every topic" not in (out / "index.html").read_text()
    shown = {(p["game"], p["played"]): p for one in found["lessons"] for p in one["positions"]}
    assert shown[1, "Bc4"]["hung"] == "queen on h5"
    assert shown[3, None]["best"] == "Nxh4"

    with (out / "drills.pgn").open() as file:
        drills = list(iter(lambda: chess.pgn.read_game(file), None))
    assert len(drills) >= len(shown)
    for drill in drills:
        assert not drill.errors
        assert drill.headers["White" if drill.board().turn else "Black"] == "Anna"
        assert len({node.move for node in drill.variations}) == len(drill.variations)
    assert chessworth.ingest(out / "drills.pgn", tmp_path / "read").games == len(drills)


def test_a_rerun_searches_only_new_games(stockfish, write_games, tmp_path, monkeypatch):
    engines, start = [], Engine.__init__

    def spy(self, *arguments, **named):
        engines.append(self)
        start(self, *arguments, **named)

    def searched(*games):
        engines.clear()
        chessworth.coach(write_games(*games), "Anna", tmp_path / "out", **QUICK)
        return sum(engine.searched for engine in engines)

    monkeypatch.setattr(Engine, "__init__", spy)
    monkeypatch.setenv("CHESSWORTH_CACHE", str(tmp_path / "cache"))
    game = ("1. e4 e5 2. Qh5 Nf6 3. Bc4 Nxh5 0-1", {})
    first = searched(game)
    assert searched(game) == 0
    assert 0 < searched(game, ("1. c4 c5 *", {})) < first


def test_clocks_are_the_movers_own(stockfish, write_games, tmp_path):
    moves = (
        "e4 {[%clk 0:01:00]} e5 {[%clk 0:00:59]} Nf3 {[%clk 0:00:05]} Nc6 {[%clk 0:00:58]} Bc4 *"
    )
    path = write_games((moves, {"TimeControl": "60"}))
    found = chessworth.coach(path, "Anna", tmp_path / "out", **QUICK)
    assert pl.read_csv(tmp_path / "out/moves.csv")["seconds"].to_list() == [None, None, 60, 59, 5]
    (short,) = (topic for topic in found.topics if topic.topic == "reaching time trouble")
    assert (short.player, short.peers) == (100, 0)


@pytest.mark.parametrize(
    ("dates", "kept"),
    [
        (["2024.01.01", "2024.01.02", "2024.01.02", "2024.01.02"], [3, 4]),
        (["2024.01.02", "2024.01.02", "2024.01.02", "2024.01.01"], [1, 2]),
        (["2024.03.01", "2023.01.01", "2024.02.01", "2024.01.01"], [1, 3]),
        ([None, "????.??.??", None, None], [3, 4]),
    ],
)
def test_the_latest_games_in_either_order(dates, kept):
    games = pl.DataFrame({"number": [1, 2, 3, 4], "date": dates})
    assert latest_games(games, 2)["number"].to_list() == kept


@pytest.mark.parametrize(
    ("player", "options", "message"),
    [
        ("Nobody", {}, "No player matches"),
        ("Polgar", {}, "more than one player"),
        ("Polgar, Judit", {"labels": "eval"}, r"no \[%eval\]"),
        ("Polgar, Judit", {"since": "2030"}, "loosen the filters"),
        ("Polgar, Judit", {"latest": 0}, "1 or more"),
    ],
)
def test_bad_input_says_why_and_writes_nothing(write_games, tmp_path, player, options, message):
    path = write_games(
        *(("1. e4 e5 *", {"White": f"Polgar, {name}"}) for name in ("Judit", "Sofia"))
    )
    with pytest.raises(ChessworthError, match=message):
        chessworth.coach(path, player, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_users_own_file_is_replaced_only_by_force(stockfish, blunders, tmp_path):
    (tmp_path / "drills.pgn").write_text("1. e4 *")
    with pytest.raises(ChessworthError, match="--force"):
        chessworth.coach(blunders, "Anna", tmp_path, **QUICK)
    assert (tmp_path / "drills.pgn").read_text() == "1. e4 *"
    chessworth.coach(blunders, "Anna", tmp_path, force=True, **QUICK)
    assert "[FEN " in (tmp_path / "drills.pgn").read_text()
