import json
import shlex
from pathlib import Path

import chess
import chess.pgn
import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import chessworth
from chessworth.cli.main import build_app
from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.engine import Engine
from chessworth.games.reading import read_games, read_one_game
from chessworth.games.settings import GameFilter
from chessworth.games.tags import ended_on_time
from chessworth.learning.intervals import Interval
from chessworth.studies.coach.method.findings import strength_of
from chessworth.studies.coach.method.lessons import MeasuredTopic, PeerGap
from chessworth.studies.coach.method.selection import latest_games
from chessworth.studies.coach.method.topics import all_topics
from tests.games.sites import chesscom_game, lichess_game, stand_in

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
    assert any("better than your opponents when you move a pawn" in one for one in found.strengths)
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
    nothing = pl.lit(None, pl.String)
    games = pl.DataFrame({"number": [1, 2, 3, 4], "date": dates})
    games = games.with_columns(utc_date=nothing, time=nothing)
    assert latest_games(games, 2)["number"].to_list() == kept


@pytest.mark.parametrize(
    ("tag", "values"),
    [
        ("UTCTime", ["21:40:07", "09:29:07", "21:40:06"]),
        ("EndTime", ["1:10:00 PM PST", "9:30:00 AM PST", "12:05:00 PM PST"]),
        ("UTCDate", ["2024.11.16", "2024.06.09", "2024.10.07"]),
    ],
)
def test_the_latest_games_by_their_other_tags(write_games, tag, values):
    date = "????.??.??" if tag == "UTCDate" else "2024.11.16"
    path = write_games(*(("1. e4 *", {"Date": date, tag: value}) for value in values))
    latest = latest_games(read_games([path], GameFilter(), keep_duplicates=True)[0], 2)
    assert latest["number"].to_list() == [1, 3]
    assert "?" not in latest["date"][0]


@pytest.fixture
def coached(monkeypatch, tmp_path):
    """Coach Anna by the games' own evaluations, with no engine."""
    monkeypatch.setattr("chessworth.studies.coach.api._can_do_without", lambda *_: True)
    return lambda files=(), player="Anna", **options: chessworth.coach(
        files, player, tmp_path / "out", labels="eval", **options
    )


def lost_with(*clocks):
    """White, who is winning, is to move and loses. These are White's clocks."""
    moves = ["Nf3", "Nf6", "Ng1", "Ng8"] * 2
    notes = [note for clock in clocks for note in (f"[%clk {clock}]", f"[%clk {clocks[0]}]")]
    pairs = zip(moves, notes, strict=False)
    return " ".join(f"{move} {{[%eval 5] {note}}}" for move, note in pairs) + " 0-1"


ENDINGS = {
    "Boris won on time": True,
    "Boris a gagné au temps": True,
    "Boris ha ganado por tiempo": True,
    "Boris venceu por tempo": True,
    "Boris hat durch Zeitüberschreitung gewonnen": True,
    "Boris выиграл по времени": True,
    "Boris ha ganado por abandono": False,
    "Boris won - game abandoned": False,
    "Normal": False,
    "Boris ameshinda": None,
    None: None,
}


def test_endings_in_any_language():
    assert {text: ended_on_time(text, ["Anna", "Boris"]) for text in ENDINGS} == ENDINGS
    assert ended_on_time("Zeitnot won by resignation", ["Zeitnot", "Anna"]) is False
    assert ended_on_time("time won on time", ["time", "Anna"])


@pytest.mark.parametrize(
    ("termination", "clocks", "on_time", "note"),
    [
        ("Time forfeit", ["0:10:00", "0:09:00", "0:00:04"], 1, ""),
        ("Time forfeit", ["0:10:00", "0:09:55", "0:09:50"], 0, "probably left"),
        ("Boris won on time", ["0:10:00", "0:09:55", "0:09:50"], 1, ""),
        ("Boris ameshinda", ["0:10:00", "0:09:55"], 0, "'Boris ameshinda'"),
    ],
)
def test_a_loss_on_time_needs_a_clock_that_could_run_out(
    write_games, coached, termination, clocks, on_time, note
):
    tags = {"TimeControl": "600", "Termination": termination}
    found = coached(write_games((lost_with(*clocks), tags)))
    flags = [drill for one in found.lessons for drill in one.positions if drill.played is None]
    assert found.record.losses_on_time == len(flags) == on_time
    assert note in " ".join(found.notes)


@pytest.mark.parametrize(
    ("control", "clock", "note"),
    [("1/259200", "0:10:00", "daily or correspondence"), ("60", "0:59", "ambiguous")],
)
def test_clocks_that_tell_nothing_are_left_out_with_a_note(
    write_games, coached, control, clock, note
):
    found = coached(write_games((lost_with(clock, "0:01", "0:01"), {"TimeControl": control})))
    assert not any("time trouble" in topic.topic for topic in found.topics)
    assert note in " ".join(found.notes)


def test_each_position_has_the_command_that_opens_its_game(write_games, coached, tmp_path):
    quiet = ("1. d4 {[%eval 0]} d5 {[%eval 0]} *", {})
    first = write_games(quiet, ("1. e5 *", {}), name="a.pgn")
    second = write_games(quiet, (annotated(4), {"Black": "Carl"}), name="my games.pgn")
    (drill, *_) = coached([first, second]).lessons[0].positions
    _, _, file, _, number, *_ = shlex.split(drill.review)
    assert (drill.game, file, number) == (4, str(second), "2")
    assert read_one_game(Path(file), int(number))[0]["black"].item() == "Carl"
    assert "my games.pgn&#39; --game 2" in (tmp_path / "out/index.html").read_text()


@pytest.mark.parametrize("name", ["moves.csv", "index.html"])
def test_a_rerun_keeps_an_edited_file(write_games, coached, tmp_path, name):
    path = write_games((annotated(4), {}))
    coached(path)
    coached(path)
    output = tmp_path / "out" / name
    output.write_text(edited := output.read_text() + "my note\n")
    with pytest.raises(ChessworthError, match="--force"):
        coached(path)
    assert output.read_text() == edited


def test_games_with_few_evaluations_say_so(write_games, coached):
    found = coached(write_games(("e4 {[%eval 0]} e5 {[%eval 3]} Nf3 Nc6 Bc4 *", {})))
    assert "Only 2 of the 5 moves" in " ".join(found.notes)


def test_an_engine_that_gives_few_scores_stops_the_coaching(stockfish, blunders, tmp_path):
    engine = tmp_path / "engine.sh"
    engine.write_text(f"#!/bin/sh\n'{stockfish}' | grep --line-buffered -v 'score cp -'\n")
    engine.chmod(0o755)
    with pytest.raises(ChessworthError, match="no score"):
        chessworth.coach(blunders, "Anna", tmp_path / "out", evaluator=engine, nodes=200)
    assert not (tmp_path / "out").exists()


def test_a_strength_in_placement_reads_as_one():
    topic = all_topics(pl.DataFrame({"game": [0], "opening": ["x"]}))[-5]
    gap = PeerGap(0.65, 0.72, Interval(-0.07, -0.12, -0.02))
    text = strength_of(MeasuredTopic(topic, gap, 200, np.zeros(1)))
    assert text.startswith(
        "You find better squares for your knights than your opponents do, by 0.07"
    )
    assert "worse" not in text


@pytest.mark.parametrize("flag", ["--lichess", "--chesscom"])
def test_an_account_is_coached_by_its_name(stockfish, monkeypatch, tmp_path, flag):
    def run():
        arguments = ["coach", flag, "anna", "--mirror", site.url, "--out", str(tmp_path), "--json"]
        result = CliRunner().invoke(build_app(), [*arguments, "--nodes", "500", "--latest", "2"])
        return json.loads(result.stdout), pl.read_csv(tmp_path / "moves.csv")

    with stand_in(monkeypatch) as site:
        site.lichess += map(lichess_game, range(3))
        site.chesscom += map(chesscom_game, range(3))
        found, moves = run()
        assert (found["player"], found["games"]) == ("Anna", 2)
        assert moves["san"].to_list() == ["d4", "d5", "c4", "c5"]
        site.lichess.append(lichess_game(3))
        site.chesscom.append(chesscom_game(3))
        assert run()[1]["san"].to_list() == ["c4", "c5", "Nf3", "Nf6"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        *("daily-clocks.pgn", "hours-and-minutes.pgn", "termination-languages.pgn"),
        *("latest-in-one-day.pgn", "latest-by-utc-date.pgn"),
    ],
)
def test_the_reported_cases(stockfish, shared, tmp_path, name):
    case = json.loads((shared / "data/reported/expected.json").read_text())[name]
    right, latest = case["right"], 2 if "--latest 2" in case["command"] else None
    found = chessworth.coach(
        shared / "data/reported" / name, "pupil", tmp_path, latest=latest, nodes=200
    )
    moves = pl.read_csv(tmp_path / "moves.csv")
    topics = [topic for topic in found.topics if "time trouble" in topic.topic]
    cells = right.get("moves.csv", [])
    ours = {
        "games": found.games,
        "time_trouble": any(topic.player or topic.peers for topic in topics),
        "record": {key: getattr(found.record, key) for key in right.get("record", {})},
        "moves.csv games": moves["game"].unique().sort().to_list(),
        "moves.csv": [cell for cell in cells if moves.filter(**cell).height],
    }
    assert {key: ours[key] for key in right} == right


@pytest.mark.parametrize(
    ("player", "options", "message"),
    [
        ("Nobody", {}, "No player matches"),
        ("Polgar", {}, "more than one player"),
        ("Polgar, Judit", {"labels": "eval"}, r"no \[%eval\]"),
        ("Polgar, Judit", {"since": "2030"}, "loosen the filters"),
        ("Polgar, Judit", {"latest": 0}, "1 or more"),
        ((), {}, "--player"),
        ("Polgar, Judit", {"mirror": "http://127.0.0.1"}, "for an account"),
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
