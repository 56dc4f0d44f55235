import io
import json
import re

import chess.pgn
import pytest

from chessworth.compute.errors import ChessworthError
from chessworth.games.accounts import ChessCom, Lichess, fetch_account
from chessworth.games.settings import GameFilter
from tests.games.sites import chesscom_game, lichess_game, stand_in

BOTH = pytest.mark.parametrize("kind", [Lichess, ChessCom])


@pytest.fixture
def site(monkeypatch):
    with stand_in(monkeypatch) as site:
        yield site


@pytest.fixture
def fetch(site, tmp_path):
    def run(kind, count=200, name=None, **filters):
        account = kind(name or site.name.title(), site.url + "/")
        return fetch_account(account, tmp_path / "out", count, GameFilter(**filters))

    return run


def play(site, numbers):
    site.lichess += map(lichess_game, numbers)
    site.chesscom += map(chesscom_game, numbers)


def numbers_in(path):
    return [int(number) for number in re.findall(r"/game(\d{4})", path.read_text())]


@BOTH
def test_the_latest_games_are_kept_and_later_only_the_missing_ones_fetched(
    site, fetch, kind, capsys
):
    play(site, range(20))
    assert numbers_in(fetch(kind, 5)) == [15, 16, 17, 18, 19]
    play(site, [20, 21])
    site.requests.clear()
    assert numbers_in(fetch(kind, 5)) == list(range(15, 22))
    assert "fetched 2 new games" in capsys.readouterr().err
    if kind is Lichess:
        (request,) = site.requests
        assert f"since={lichess_game(19)['createdAt'] + 1}" in request
    else:
        assert [request[-7:] for request in site.requests] == ["rchives", "2024/02"]
    assert numbers_in(fetch(kind, 10)) == list(range(12, 22))
    assert numbers_in(fetch(kind)) == list(range(22))
    site.requests.clear()
    assert numbers_in(fetch(kind)) == list(range(22))
    assert len(site.requests) == (1 if kind is Lichess else 2)


@BOTH
def test_no_gap_is_left_when_many_games_are_new(site, fetch, kind):
    play(site, range(3))
    fetch(kind, 2)
    play(site, range(3, 9))
    fetch(kind, 2)
    assert numbers_in(fetch(kind, 8)) == list(range(1, 9))


@BOTH
def test_variants_and_empty_games_do_not_use_up_the_count(site, fetch, kind, capsys):
    play(site, [0, 1, 2, 6])
    site.lichess += [lichess_game(3, variant="chess960"), lichess_game(4, variant="atomic")]
    site.lichess += [lichess_game(5, moves="", status="noStart")]
    site.chesscom += [chesscom_game(3, rules="chess960"), chesscom_game(4, rules="oddschess")]
    site.chesscom += [{"end_time": chesscom_game(5)["end_time"], "rules": "bughouse"}]
    assert numbers_in(fetch(kind, 3)) == [1, 2, 6]
    assert "left out 3" in capsys.readouterr().err


@BOTH
def test_the_count_is_of_games_that_pass_the_filters(site, fetch, kind):
    play(site, range(2, 20))
    site.lichess += [lichess_game(number, speed="rapid") for number in (0, 1)]
    site.chesscom += [chesscom_game(number, time_control="900+10") for number in (0, 1)]
    assert numbers_in(fetch(kind, 2, time_controls="rapid")) == [0, 1]
    assert numbers_in(fetch(kind, 2, until="2023")) == [8, 9]
    assert numbers_in(fetch(kind, since="2024-02")) == [16, 17, 18, 19]


@BOTH
@pytest.mark.parametrize("fault", ["cut", "closed"])
def test_a_reply_that_breaks_off_is_resumed(site, fetch, kind, fault):
    play(site, range(30))
    site.faults += [fault, None, fault] if kind is ChessCom else [fault] * 2
    assert numbers_in(fetch(kind)) == list(range(30))
    assert site.pauses


@BOTH
def test_a_rate_limit_is_given_a_minute(site, fetch, kind):
    play(site, range(2))
    site.faults += [429, 503]
    assert numbers_in(fetch(kind)) == [0, 1]
    assert site.pauses == [60, 2]


@BOTH
@pytest.mark.parametrize(
    ("faults", "name", "message"),
    [
        ([], "nobody", "no account named 'nobody'"),
        ([], "../anna", "user name"),
        ([403], "anna", "CHESSWORTH_CONTACT"),
        ([429] * 9, "anna", "HTTP 429"),
        (["cut"] * 9, "anna", "broke off"),
        (["page"], "anna", "does not answer as"),
    ],
)
def test_a_failure_names_its_cause_and_changes_nothing(site, fetch, kind, faults, name, message):
    play(site, [0])
    folder = fetch(kind).parent
    before = {path: path.read_bytes() for path in folder.iterdir()}
    play(site, [1])
    site.faults += faults
    with pytest.raises(ChessworthError, match=message):
        fetch(kind, name=name)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@BOTH
def test_an_account_with_no_games(fetch, kind, tmp_path):
    with pytest.raises(ChessworthError, match="has no games"):
        fetch(kind)
    assert not (tmp_path / "out").exists()


def test_edited_games_are_not_replaced(site, fetch):
    play(site, [0])
    path = fetch(Lichess)
    path.write_text(edited := path.read_text().replace("e5", "e5 {mine}"))
    with pytest.raises(ChessworthError, match="--force"):
        fetch(Lichess)
    assert path.read_text() == edited


def test_lichess_games_become_pgn_that_python_chess_reads(site, fetch):
    fen = "4k3/4p3/8/8/8/8/4P3/4K3 b - - 0 1"
    notes = {"clocks": [366_103, 5999, 1], "analysis": [{"eval": -25}, {"mate": 3}]}
    site.lichess += [lichess_game(1, moves="e5 e4", initialFen=fen, status="timeout", **notes)]
    game = chess.pgn.read_game(io.StringIO(fetch(Lichess).read_text()))
    first, second = game.mainline()
    assert (game.board().fen(), game.errors) == (fen, [])
    assert (first.san(), first.clock(), first.eval().white().score()) == ("e5", 3661, -25)
    assert (second.clock(), second.eval().white().mate()) == (59.9, 3)
    assert [game.headers[tag] for tag in ("Black", "Result", "Termination")] == [
        *("lichess AI level 2", "0-1", "Abandoned")
    ]


def test_the_sites_own_replies(site, fetch, read, shared):
    folder = shared / "data/accounts"
    site.name = "pupil"
    site.lichess += json.loads((folder / "lichess-games.json").read_text())
    ours, theirs = read(fetch(Lichess)), read("".join(game["pgn"] for game in site.lichess))
    assert (ours.counts.games, ours.counts.rejected) == (48, 0)
    assert set(ours.games["link"]) >= {"https://lichess.org/game0052"}
    same = "link", "white", "black", "result", "date", "time", "base_time", "final_fen"
    assert set(ours.games.select(same).rows()) == set(
        theirs.games.filter(theirs.games["termination"] != "Abandoned").select(same).rows()
    )

    site.lichess += map(json.loads, (folder / "lichess-games.ndjson").read_text().splitlines())
    assert read(fetch(Lichess)).positions["clock"].count() > 400

    for name in ("chesscom-month.json", "chesscom-month-odds.json"):
        site.chesscom += json.loads((folder / name).read_text())["games"]
    found = read(fetch(ChessCom))
    assert (found.counts.games, found.counts.rejected) == (86 + 41, 0)
    assert not found.games["unclear_clocks"].any()
