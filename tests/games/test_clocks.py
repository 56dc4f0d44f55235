"""Clocks, links and the other tags, by both readers."""

import io
import json

import chess.pgn
import polars as pl
import pytest

from chessworth.games.text import read_text

READERS = pytest.mark.parametrize("aside", ["", "(2. d4 {[%clk 0:00:01]})"], ids=["fast", "strict"])


@READERS
def test_tags_and_clocks_are_kept(read, aside):
    found = read(
        '[Site "Chess.com"]\n[Link "https://www.chess.com/game/live/1"]\n[ECO "C40"]\n'
        '[Opening "King\'s Knight"]\n[Termination "Bo won on time"]\n[TimeControl "600+5"]\n\n'
        "1. e4 {[%clk 0:09:58.5]} e5 {book} 2. Nf3 {[%eval 0.25]} {[%clk 1:00:02]} "
        f"{{[%clk 0:00:09]}} {aside} 0-1"
    )
    columns = "site", "link", "eco", "opening", "termination", "base_time", "increment"
    assert found.games.select(columns).row(0) == (
        *("Chess.com", "https://www.chess.com/game/live/1", "C40", "King's Knight"),
        *("Bo won on time", 600, 5),
    )
    assert found.positions["clock"].to_list() == [None, 598.5, None, 3602]
    assert found.positions["eval"].to_list() == [None, None, None, 0.25]


@pytest.mark.parametrize(
    ("site", "link"),
    [("https://lichess.org/abc", "https://lichess.org/abc"), ("javascript:x()", None), ("?", None)],
)
def test_only_a_web_address_is_a_link(read, site, link):
    assert read(f'[Site "{site}"]\n\n1. e4 *').games["link"].to_list() == [link]


def test_a_game_knows_its_place_among_all_that_were_read(read):
    games = [("A", "1. e4"), ("B", "1. d4"), ("A", "1. e5"), ("A", "1. e4"), ("A", "1. c4 (1. f4)")]
    text = "".join(
        f'[White "{name}x"]\n\n{moves} *\n\n' for name, moves in [*games, ("A", "1. g3")]
    )
    assert read(text, keep_duplicates=False, players="=Ax").games["number"].to_list() == [1, 5, 6]


def timed(control, notes=(), aside="", kind="clk", site="?"):
    """A game of four moves a side, the first of which have these notes."""
    moves = ["1. Nf3", "Nf6", "2. Ng1", "Ng8", "3. Nc3", "Nc6", "4. e4", "e5"]
    comments = [f" {{[%{kind} {note}]}}" if note else "" for note in notes] + [""] * 8
    text = " ".join(move + comment for move, comment in zip(moves, comments, strict=False))
    return f'[Event "?"]\n[Site "{site}"]\n[TimeControl "{control}"]\n\n{text} {aside} *\n\n'


def clocks_by_game(found):
    clocks = found.positions.group_by("game", maintain_order=True).agg(pl.col("clock").drop_nulls())
    return clocks["clock"].to_list()


CONTROLS = {
    "600": (600, 0),
    "60": (60, 0),
    "60+1": (60, 1),
    "10+0.1": (10, 0.1),
    "0+2": (0, 2),
    "40/7200:3600": (7200, 0),
    "40/60": (60, 0),
    "5400/40+30:1800+30": (5400, 30),
    "7200/40": (7200, 0),
    "90/40+30": (5400, 30),
    "40/90+30:30+30": (5400, 30),
    "90+30": (5400, 30),
    "15+10": (900, 10),
    "10|0": (600, 0),
    "3 | 2": (180, 2),
    "300|2": (300, 2),
    "90 min + 30 sec": (5400, 30),
    "90m+30s": (5400, 30),
    "1:30:00+30": (5400, 30),
    "2h": (7200, 0),
    "300s": (300, 0),
    "5'+3''": (300, 3),
    "G/15": (900, 0),
    "G/60;+5": (3600, 5),
    "G/30 d5": (1800, 0),
    "1/259200": (259_200, 0),
    "3 days per move": (259_200, 0),
    "1 in 3 days": (259_200, 0),
    "quick": (None, None),
    "1.2.3": (None, None),
}


@READERS
def test_time_controls_as_they_are_written(read, aside):
    games = read("".join(timed(control, aside=aside) for control in CONTROLS)).games
    for control, *times in games.select("time_control", "base_time", "increment").rows():
        assert tuple(times) == pytest.approx(CONTROLS[control]), control
    assert games.height == len(CONTROLS)


def test_the_sites_write_seconds(read):
    text = timed("90+30", site="https://lichess.org/abc") + timed("10|0", site="Chess.com")
    assert read(text).games["base_time"].to_list() == [90, 600]


UNCLEAR = "unclear"
CLOCKS = [
    ("90+30", ["1:30:55"], 5400, [5455]),
    ("90+30", ["0:01:58"], 90, [118]),
    ("3+2", ["0:03:01"], 180, [181]),
    ("60", ["0:59:58"], 3600, [3598]),
    ("60|0", ["0:00:59"], 60, [59]),
    ("600", ["9:55", "9:40", "0:50"], 600, [595, 580, 50]),
    ("180", ["2:58"], 180, [178]),
    ("10", ["9:55"], 600, [595]),
    ("3", ["2:58"], 180, [178]),
    ("5400+30", ["1:29", "01:27", "0:58"], 5400, [5340, 5220, 3480]),
    ("90+30", ["1:29"], 5400, [5340]),
    ("1800", ["0:29"], 1800, [1740]),
    ("5400", ["1:00:05", "59:30", "1:29"], 5400, [3605, 3570, 89]),
    ("600", ["", "", "", "", "0:00:09"], 600, [9]),
    ("60", ["0:59.5"], 60, [59.5]),
    ("?", ["9:55"], None, [595]),
    ("1/259200", ["1:11:34.7", "0:21:09.9"], 259_200, []),
    ("-", ["0:21:09"], None, []),
    ("60", ["0:59"], 60, UNCLEAR),
    ("?", ["1:29"], None, UNCLEAR),
    ("5400", ["", "", "", "", "1:29"], 5400, UNCLEAR),
    ("5400", ["1:29", "1:28", "19:45"], 5400, UNCLEAR),
    ("5400", ["0:00:03", "0:00:10", "0:01:10"], 5400, UNCLEAR),
]
MOVE_TIMES = [
    ("600+5", ["0:00:10", "0:20", "30", "0:1:0"], 600, [595, 585, 570, 530]),
    ("60", ["0:3:48", "0:1:27", "0:4:32"], 3600, [3372, 3513, 3100]),
    ("60", ["1.5", "2", "3"], 60, [58.5, 58, 55.5]),
    ("2/600:600", ["10", "10", "10", "10"], 600, [590, 590]),
    ("600", ["", "", "", "", "", "10"], 600, UNCLEAR),
    ("600", ["0:20:00"], 600, UNCLEAR),
]


@READERS
@pytest.mark.parametrize(("kind", "cases"), [("clk", CLOCKS), ("emt", MOVE_TIMES)])
def test_the_tag_and_the_clocks_are_read_together(read, capsys, aside, kind, cases):
    aside = aside and "(4... d5)"
    text = "".join(timed(control, notes, aside, kind) for control, notes, *_ in cases)
    found = read(text)
    rows = found.games.select("base_time", "unclear_clocks").rows()
    for case, (base, unclear), clocks in zip(cases, rows, clocks_by_game(found), strict=True):
        assert (base, UNCLEAR if unclear and not clocks else clocks) == case[2:], case
    assert "left out the clocks of" in capsys.readouterr().err
    classical = [base for _, _, base, _ in cases if 1500 <= (base or 0) < 86_400]
    assert read(text, time_controls="classical").games["base_time"].to_list() == classical


@pytest.mark.parametrize(
    "name", ["seconds-before-moves.pgn", "minutes-with-a-bar.pgn", "minutes-with-move-times.pgn"]
)
def test_the_reported_time_controls(read, shared, name):
    case = json.loads((shared / "data/reported/expected.json").read_text())[name]
    games = read(shared / "data/reported" / name, time_controls=case["command"].split()[-1]).games
    assert {"games": games.height, "base_time": games["base_time"].to_list()} == case["right"]


@pytest.mark.parametrize("name", ["pupil-1500", "pupil-beginner", "lichess-evals"])
def test_real_clocks_agree_with_python_chess(read, shared, name):
    path = shared / f"data/games/{name}.pgn.zst"
    text = read_text(path)[:100_000].rpartition("[Event ")[0]
    stream, clocks = io.StringIO(text), []
    while game := chess.pgn.read_game(stream):
        clocks += [node.clock() for node in (game, *game.mainline())]
    assert read(text).positions["clock"].to_list() == pytest.approx(clocks)
