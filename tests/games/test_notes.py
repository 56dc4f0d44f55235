"""Clocks, links and the other tags, by both readers."""

import io

import chess.pgn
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


@pytest.mark.parametrize(
    ("control", "clock", "speed", "base"),
    [
        ("90+30", "1:30:55", "classical", 5400),
        ("90+30", "0:01:58", "rapid", 90),
        ("3+2", "0:03:01", "blitz", 180),
        ("15+10", "0:15:08", "rapid", 900),
        ("40/90+30:30+30", "1:30:20", "classical", 5400),
        ("10+0.1", "0:00:10", "bullet", 10),
        ("0+2", "0:00:03", "bullet", 0),
        ("90 min + 30 sec", "", "classical", 5400),
        ("5'+3''", "", "blitz", 300),
        ("G/15", "", "rapid", 900),
    ],
)
@READERS
def test_a_time_control_is_in_minutes_when_it_or_the_clock_says_so(
    read, aside, control, clock, speed, base
):
    text = f'[TimeControl "{control}"]\n\n1. e4 {{[%clk {clock}]}} e5 2. c3 {aside} *'
    assert read(text, time_controls=speed).games["base_time"].to_list() == [base]


@pytest.mark.parametrize("name", ["pupil-1500", "pupil-beginner", "lichess-evals"])
def test_real_clocks_agree_with_python_chess(read, shared, name):
    path = shared / f"data/games/{name}.pgn.zst"
    text = read_text(path)[:100_000].rpartition("[Event ")[0]
    stream, clocks = io.StringIO(text), []
    while game := chess.pgn.read_game(stream):
        clocks += [node.clock() for node in (game, *game.mainline())]
    assert read(text).positions["clock"].to_list() == pytest.approx(clocks)
