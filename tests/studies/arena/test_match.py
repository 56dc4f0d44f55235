import json
import threading

import chess.pgn
import numpy as np
import pytest

import chessworth
from chessworth.board.notation import from_boards
from chessworth.search.analysis import Search
from chessworth.search.shipped.named import load_table
from chessworth.search.table import MATERIAL, middlegame_share
from chessworth.studies.arena.method.saved import to_saved
from chessworth.studies.arena.method.terms import COUNTS, WeightedTerm
from chessworth.studies.influence.method.features import measure
from tests.compute.test_dask import cluster  # noqa: F401

ENDINGS = {
    "checkmate": chess.Board.is_checkmate,
    "stalemate": chess.Board.is_stalemate,
    "insufficient material": chess.Board.is_insufficient_material,
    "repetition": chess.Board.is_repetition,
    "fifty moves": lambda board: board.halfmove_clock == 100,
}


def read_games(folder):
    with (folder / "games.pgn").open() as file:
        return list(iter(lambda: chess.pgn.read_game(file), None))


def test_games_replay_in_python_chess_and_end_exactly_by_the_rules(tmp_path):
    chessworth.match("material", "material", games=80, depth=1, out=tmp_path)
    seen = set()
    for game in read_games(tmp_path):
        assert not game.errors
        board = game.board()
        for move in game.mainline_moves():
            assert not board.is_insufficient_material()
            assert board.halfmove_clock < 100
            assert board.halfmove_clock < 8 or not board.is_repetition()
            board.push(move)
        ending = str(game.end()).partition("{")[2].strip(" }")
        seen.add(ending)
        assert ENDINGS[ending](board)
        assert game.headers["Result"] == board.result(claim_draw=True)
    assert seen == set(ENDINGS)


def test_the_score_is_that_of_the_games_played_in_pairs(tmp_path):
    result = chessworth.match("material", "pesto", games=80, depth=1, out=tmp_path)
    games, points = read_games(tmp_path), 0
    for number, game in enumerate(games):
        assert game.headers["Black" if number % 2 else "White"] == "material"
        white = {"1-0": 1, "1/2-1/2": 0.5, "0-1": 0}[game.headers["Result"]]
        points += 1 - white if number % 2 else white
    assert points == result.wins + result.draws / 2
    assert result.elo == pytest.approx(400 * np.log10(points / (80 - points)))
    starts = [tuple(game.mainline_moves())[:10] for game in games]
    assert starts[::2] == starts[1::2]
    assert len(set(starts)) == 40
    assert json.loads((tmp_path / "match.json").read_text())["losses"] == result.losses


@pytest.mark.parametrize("limit", [{"depth": 2}, {"nodes": 150}])
def test_a_table_is_level_with_itself_and_squares_beat_material(limit):
    level = chessworth.match("pesto", "pesto", games=30, **limit)
    assert (level.elo, level.wins) == (0, level.losses)
    assert level.low < 0 < level.high
    assert chessworth.match("pesto", "material", games=30, **limit).low > 0


def test_a_seed_repeats_the_games_on_any_number_of_workers(tmp_path, monkeypatch):
    def games(seed, workers):
        monkeypatch.setenv("CHESSWORTH_WORKERS", workers)
        chessworth.match("tuned", "pesto", games=36, depth=1, seed=seed, out=tmp_path)
        return (tmp_path / "games.pgn").read_text()

    assert games(1, "1") == games(1, "3") != games(2, "1")


@pytest.mark.slow
def test_dask_plays_the_same_match(cluster, monkeypatch):  # noqa: F811
    address, start = cluster
    local = chessworth.match("tuned+mobility", "pesto", games=40, depth=2)
    start(1)
    monkeypatch.setenv("CHESSWORTH_SCHEDULER", address)
    assert chessworth.match("tuned+mobility", "pesto", games=40, depth=2) == local


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"games": 7}, "even number"),
        ({"games": 10**6}, "at most 10,000 games"),
        ({"depth": 0}, "depth"),
        ({"seed": -1}, "seed"),
        ({"movetime": 0}, "movetime"),
        ({"sprt": (5, 0)}, "the lower first"),
        ({"second": "tuned+luck"}, "no table 'tuned.luck'"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(chessworth.ChessworthError, match=message):
        chessworth.match(**{"first": "pesto", "second": "pesto", **arguments})


def test_a_saved_model_and_the_packages_net_play(tmp_path):
    to_saved(load_table("pesto")).save(tmp_path / "model")
    level = chessworth.match(tmp_path / "model", "pesto", games=4, depth=1)
    assert (level.first, level.elo) == (str(tmp_path / "model"), 0)
    assert chessworth.match("nnue", "material", games=20, depth=1).low > 0


def test_an_sprt_stops_at_the_same_pair_on_any_number_of_workers(ask, tmp_path, monkeypatch):
    def run(first, second, workers):
        monkeypatch.setenv("CHESSWORTH_WORKERS", workers)
        flags = "--sprt=0,30", "--depth=1", "--json", "--out", tmp_path
        return ask("match", first, second, *flags)

    won = run("pesto", "material", "1")
    assert won == run("pesto", "material", "3")
    assert (won["decision"], won["llr"] > 2.94) == ("H1", True)
    assert won["games"] == 2 * sum(won["pentanomial"]) == len(read_games(tmp_path)) < 100
    assert run("material", "pesto", "1")["decision"] == "H0"


def test_an_sprt_decides_nothing_when_the_games_run_out():
    result = chessworth.match("tuned", "pesto", games=8, depth=1, sprt=(0, 5))
    assert (result.games, result.decision) == (8, None)
    assert abs(result.llr) < 1


def test_a_match_on_the_clock_ends_and_says_its_limit():
    result = chessworth.match("pesto", "material", games=2, movetime=0.2)
    assert (result.games, result.depth, result.limits) == (2, None, "0.2 ms a move")


def test_an_interrupted_match_leaves_no_search_running(monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    before = set(threading.enumerate())
    monkeypatch.setattr("chessworth.compute.executors.wait", interrupt)
    with pytest.raises(KeyboardInterrupt):
        chessworth.match("tuned", "pesto", depth=40)
    for thread in set(threading.enumerate()) - before:
        thread.join()  # at this depth, only if it was stopped


def test_a_users_own_games_are_kept(tmp_path):
    (tmp_path / "games.pgn").write_text("1. e4 *")
    with pytest.raises(chessworth.ChessworthError, match="--force"):
        chessworth.match("pesto", "material", games=2, depth=1, out=tmp_path)
    assert (tmp_path / "games.pgn").read_text() == "1. e4 *"


def test_the_command_takes_a_file_of_any_name(ask, tmp_path):
    path = tmp_path / 'my "best"] table.csv'
    path.write_text(load_table("pesto").csv())
    found = ask("match", path, "pesto", "--games=4", "--depth=1", "--out", tmp_path, "--json")
    assert found.keys() >= {"elo", "low", "high", "games", "wins", "draws", "losses"}
    assert (found["elo"], found["games"], len(read_games(tmp_path))) == (0, 4, 4)


@pytest.mark.slow
@pytest.mark.parametrize("term", COUNTS)
def test_a_term_adds_what_the_influence_study_counts(term, random_boards):
    weights = np.random.default_rng(0).normal(0, 0.02, (2, 6, len(COUNTS[term]))).round(3)
    weights[:, [0, 5]] *= term == "influence"
    checked = 0
    search = Search(MATERIAL, 1, term=WeightedTerm(term, weights))
    for board in random_boards[::5]:
        move = next(iter(board.legal_moves), None)
        after = board.copy(stack=False)
        after.halfmove_clock = 0
        start = after.copy()
        after.push(move or chess.Move.null())
        calm = not any(after.is_capture(m) or m.promotion for m in after.legal_moves)
        if move and calm and not (move.promotion or after.is_check() or after.is_game_over()):
            positions = from_boards([after])
            leads, share = measure(positions)[0], middlegame_share(positions)[0]
            counts = np.stack([leads[name][0] for name in COUNTS[term]], axis=-1)
            pawns = (counts * (share * weights[0] + (1 - share) * weights[1])).sum()
            pawns += MATERIAL.evaluate(positions).pawns[0]
            found = search.analyse(start, [move])
            assert found.pawns == pytest.approx(pawns if board.turn else -pawns)
            checked += 1
    assert checked > 50


@pytest.mark.slow
def test_the_shipped_table_beats_the_adjusted_one():
    assert chessworth.match("tuned", "adjusted", games=400).low > 0
