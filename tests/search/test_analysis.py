import chess
import numpy as np
import pytest

from chessworth import ChessworthError
from chessworth.board.notation import from_boards
from chessworth.evaluators.protocol import Evaluation
from chessworth.search import analysis
from chessworth.search.analysis import Quiescence, Search, static_pawns
from chessworth.search.book.openings import openings
from chessworth.search.match import Contestant, play_match
from chessworth.search.shipped.named import load_table
from chessworth.search.table import MATERIAL
from tests.search.nets import PlugIn, random_net

NET = random_net(16)


class IntegerNet:
    """The compiled search's own values, but in batches."""

    name = "integers"

    def evaluate(self, positions):
        return Evaluation.of_pawns(static_pawns(NET, positions))


def test_a_batch_evaluator_gets_the_scores_of_the_compiled_search(random_boards):
    compiled, batched = Search(NET, depth=2), Search(IntegerNet(), depth=2)
    for board in random_boards[10::150]:
        assert batched.analyse(board).score == compiled.analyse(board).score, board.fen()


@pytest.mark.parametrize("limit", [{"depth": 2}, {"nodes": 120}])
def test_a_batch_evaluator_plays_the_same_games_with_few_calls(limit):
    plug_in, opponent = PlugIn(MATERIAL), Contestant(load_table("pesto"), depth=1)
    (_, compiled), (_, batched) = (
        play_match(Contestant(each, **limit), opponent, openings(3, 0), 0)
        for each in (MATERIAL, plug_in)
    )
    assert [game.moves.tolist() for game in batched] == [game.moves.tolist() for game in compiled]
    assert np.mean(plug_in.batches) > 30


def test_a_search_ends_with_a_whole_iteration_when_its_leaves_fill_the_store(monkeypatch):
    monkeypatch.setattr(analysis, "MAX_LEAVES", 20_000)
    found = Search(PlugIn(load_table("pesto"))).analyse(chess.Board())
    assert 2 <= found.depth <= 5
    assert found.score == Search(load_table("pesto"), found.depth).analyse(chess.Board()).score


def test_a_leaf_with_no_value_is_named():
    unsure = PlugIn(MATERIAL)
    unsure.evaluate = lambda positions: Evaluation.unknown(len(positions))
    with pytest.raises(ChessworthError, match="has no value for"):
        Search(unsure, depth=1).analyse(chess.Board())


SETTLED = {
    "4k3/7p/8/3q4/4P3/8/P7/4K3 w": 1,  # the queen hangs
    "4k3/7p/8/3q4/4P3/8/P7/4K3 b": -9,  # the pawn does
    "3rk3/7p/8/3n4/8/8/P2R4/3RK3 w": 5,  # a rook takes a defended knight, and wins it
    "3k4/3r3p/8/3n4/8/8/P2R4/4K3 w": -3,  # here it would lose the exchange
    "q3k3/2N4p/8/8/8/8/P7/4K3 b": 3,  # a fork with check
    "4k3/P6p/8/8/8/8/8/4K3 w": 8,
    "7k/5Q2/6K1/8/8/8/8/8 b": 0,
    "R5k1/5ppp/8/8/8/8/8/4K3 b": 21,
    "r5k1/5ppp/8/8/8/8/8/R3K3 w": 20,  # a capture mates
    "4k3/8/8/8/8/8/4R3/4K3 w": np.nan,  # the king could be taken
}


@pytest.mark.parametrize("evaluator", [MATERIAL, PlugIn(MATERIAL)], ids=["compiled", "batched"])
def test_quiescence_settles_captures_and_checks(evaluator):
    boards = [chess.Board(fen) for fen in SETTLED]
    found = Quiescence(evaluator).evaluate(from_boards(boards + [b.mirror() for b in boards]))
    expected = np.array(list(SETTLED.values()))
    np.testing.assert_allclose(found.pawns, np.concatenate([expected, -expected]))


def test_quiescence_is_the_same_in_batches(random_boards):
    positions = from_boards(random_boards[::40])
    compiled, batched = (Quiescence(each).evaluate(positions) for each in (NET, IntegerNet()))
    assert compiled.known.all()
    assert compiled.pawns.tolist() == batched.pawns.tolist()
