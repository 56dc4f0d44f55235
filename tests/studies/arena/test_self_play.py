import chess
import numpy as np
import pytest

from chessworth.board.notation import from_boards, to_move
from chessworth.search.alphabeta import PAWN, searcher
from chessworth.search.book.openings import book, openings
from chessworth.search.match import LONGEST_GAME, START, Contestant, play_match
from chessworth.search.shipped.named import load_table
from chessworth.search.table import MATERIAL
from chessworth.studies.arena.method.self_play import (
    DECIDED,
    LAMBDA,
    MARGIN,
    SCALE,
    TURN,
    Choices,
    advantages,
    evidence,
    explore,
    tune_by_play,
)
from chessworth.studies.arena.settings import SelfPlay
from tests.search.plain import PlainSearch

pytestmark = pytest.mark.slow

PESTO = load_table("pesto")


def test_an_exploring_game_is_legal_and_strays_no_further_than_the_margin():
    opening, turns = book(tuning=True)[0].copy(), np.zeros(LONGEST_GAME, TURN)
    searchers = searcher(PESTO, 2, None), searcher(PESTO, 2, None)
    points, count = explore(*searchers, START, opening, 0, turns)
    board, lost = chess.Board(), []
    for move in opening:
        board.push(to_move(int(move)))
    for number, turn in enumerate(turns[:count]):
        score = round(turn["pawns"] * PAWN) * (1 if board.turn else -1)
        if number < 30 and abs(score) < DECIDED:
            lost.append(PlainSearch(PESTO.values, prune=True).score(board, 2) - score)
        if turn["chosen"]:
            played, other = PESTO.evaluate(turn["leaves"].copy()).pawns
            assert played == pytest.approx(turn["pawns"])
            assert abs(played - other) <= MARGIN / PAWN
        assert board.is_legal(to_move(int(turn["move"])))
        board.push(to_move(int(turn["move"])))
    assert min(lost) == 0 < max(lost) < MARGIN
    assert turns[:count]["chosen"].sum() > 10
    assert {"1-0": 1, "1/2-1/2": 0.5, "0-1": 0}[board.result(claim_draw=True)] == points


def test_an_advantage_is_the_discounted_sum_of_later_surprises():
    found = advantages(np.array([0.0, 0.5, 0.25]), 1.0)
    assert found == pytest.approx(
        [0.5 - LAMBDA * 0.25 + LAMBDA**2 * 0.75, LAMBDA * 0.75 - 0.25, 0.75]
    )


def test_random_choices_reveal_a_squares_worth_whatever_else_decides_the_games():
    rim, centre = from_boards([chess.Board(f"k7/8/8/8/8/{row}/8/K7 w") for row in ("N7", "3N4")])
    random = np.random.default_rng(0)
    central = random.random(20_000) < 0.5
    leaves = np.where(central[:, None, None], [centre, rim], [rim, centre])
    advantage = 0.6 / SCALE * central + random.normal(0.3, 0.2, len(central))
    information, gradient = evidence(Choices(leaves, np.zeros(len(central)), advantage))
    change = np.linalg.lstsq(information, gradient)[0].reshape(2, 6, 64)
    knight = np.array([1, 23]) / 24 @ change[:, 1]
    assert knight[chess.D3] - knight[chess.A3] == pytest.approx(0.6, abs=0.08)


def test_material_alone_learns_to_win_from_its_own_games():
    tuned = tune_by_play(MATERIAL, SelfPlay(games=2000, depth=1), seed=0)
    result, _ = play_match(Contestant(tuned, 1), Contestant(MATERIAL, 1), openings(200, 0), 0)
    assert result.low > 100


def test_tuning_repeats_for_a_seed_on_any_number_of_cores(monkeypatch):
    short = SelfPlay(games=60, depth=1)
    first, other = (tune_by_play(PESTO, short, seed).values for seed in (1, 2))
    monkeypatch.setenv("CHESSWORTH_WORKERS", "1")
    assert (tune_by_play(PESTO, short, 1).values == first).all()
    assert (first != other).any()
