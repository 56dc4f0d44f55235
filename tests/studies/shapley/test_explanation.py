"""Explanations of boards, by an evaluator that counts material."""

import chess
import numpy as np
import pytest

from chessworth.board.notation import to_board, to_fens
from chessworth.board.position import material_counts
from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.exact import Syzygy
from chessworth.evaluators.protocol import Evaluation
from chessworth.studies.shapley.method.claims import example_board, holds
from chessworth.studies.shapley.method.explanation import (
    compare_evaluators,
    contrast_move,
    explain_board,
)
from chessworth.studies.shapley.method.game import PieceGame, king_placement
from chessworth.studies.shapley.settings import Example, PieceClaim, Sampling, Shapley
from tests.evaluators.conftest import SYZYGY

QUIET = "7k/5ppp/1n6/8/8/1N6/PP6/K1R5 w - - 0 1"


class Material:
    name = "material"

    def __init__(self, knight=3):
        self.weights, self.seen = np.array([1, knight, 3, 5, 9, 0]), []

    def evaluate(self, positions):
        self.seen += to_fens(positions)
        counts = material_counts(positions).astype(float)
        return Evaluation.of_pawns((counts[:, :6] - counts[:, 6:]) @ self.weights)


def values_of(explanation):
    return {piece.square: piece.value for piece in explanation.pieces}


def test_efficiency_symmetry_and_the_null_player():
    found = explain_board(chess.Board(QUIET), Material(knight=0), Sampling(budget=256))
    values = values_of(found)
    assert (found.exact, found.evaluations, len(found.interactions)) == (True, 256, 28)
    assert sum(values.values()) == pytest.approx(found.value - 0.5)
    assert values["a2"] == pytest.approx(values["b2"])
    assert values["a2"] > 0.05
    assert values["b6"] == values["b3"] == pytest.approx(0)


def test_the_removal_effect_is_of_the_whole_board():
    found = explain_board(chess.Board(QUIET), Material(), Sampling(budget=255))
    rook = next(piece for piece in found.pieces if piece.square == "c1")
    assert (found.exact, found.interactions) == (False, [])
    assert rook.removal == pytest.approx(np.diff(Evaluation.of_pawns(np.array([-1, 4])).score)[0])


def test_a_full_board_keeps_to_its_budget_and_repeats_no_position():
    evaluator = Material()
    found = explain_board(chess.Board(), evaluator, Sampling(budget=400))
    assert (len(found.pieces), found.evaluations) == (30, 400)
    assert len(evaluator.seen) == len(set(evaluator.seen))
    assert sum(values_of(found).values()) == pytest.approx(0, abs=1e-12)
    with pytest.raises(ChessworthError, match="Give 174 or more"):
        explain_board(chess.Board(), evaluator, Sampling(budget=173))


def test_bare_kings_have_nothing_to_share():
    found = explain_board(chess.Board("4k3/8/8/8/8/8/8/4K3 w - - 0 1"), Material(), Sampling())
    assert (found.value, found.exact, found.pieces) == (0.5, True, [])


@pytest.mark.parametrize(
    "fen",
    [
        "r3k2r/8/8/3pP3/8/8/8/R3K2R w KQkq d6 0 1",
        "4k3/4n3/4R3/b7/8/8/3N4/r1B1K3 w - - 0 1",
        "4k3/8/8/8/8/8/8/r1N1K1Nr w - - 0 1",
    ],
)
def test_coalitions_are_repaired_as_python_chess_would(fen):
    evaluator, expected, switched, defaulted = Material(), [], 0, 0
    game = PieceGame(chess.Board(fen), evaluator)
    worth = game.worth(np.arange(game.everyone + 1))
    for coalition in range(1, game.everyone + 1):
        board = chess.Board(fen)
        for player, square in enumerate(game.squares):
            if not coalition >> player & 1:
                board.remove_piece_at(square)
        board.castling_rights = board.clean_castling_rights()
        if board.status() & chess.Status.INVALID_EP_SQUARE:
            board.ep_square = None
        if not board.is_valid():
            board.turn, board.ep_square = not board.turn, None
            switched += board.is_valid()
        if not board.is_valid():
            defaulted += 1
            assert worth[coalition] == 0.5
        elif not board.is_game_over():
            expected.append(board.fen())
    assert evaluator.seen == expected
    assert (game.switched, game.defaulted) == (switched, defaulted)


def test_king_placement_is_against_the_mean_of_the_other_legal_squares():
    class KingsRank:
        name = "the rank of the king"

        def evaluate(self, positions):
            ranks = [to_board(row).king(chess.WHITE) // 8 for row in positions]
            return Evaluation.of_scores(np.array(ranks) / 7)

    king = king_placement(chess.Board("7k/8/8/8/8/8/P7/4K3 w"), chess.WHITE, 0, KingsRank())
    others = set(chess.SQUARES) - {chess.E1, chess.A2, chess.H8, chess.G8, chess.G7, chess.H7}
    assert (king.square, king.piece, king.alternatives) == ("e1", "K", 58)
    assert king.value == pytest.approx(-np.mean([square // 8 for square in others]) / 7)


def test_a_late_halfmove_clock_holds_for_every_coalition():
    found = explain_board(chess.Board("8/8/8/4k3/8/8/8/RN2K3 w - - 99 80"), Material(), Sampling())
    assert (found.value, values_of(found)) == (0.5, {"a1": 0, "b1": 0})


def test_tablebases_explain_what_they_cover_and_refuse_the_rest():
    tables = Syzygy(SYZYGY)
    found = explain_board(chess.Board("8/8/8/4k3/8/8/8/R3K3 w"), tables, Sampling())
    assert values_of(found) == {"a1": 0.5}
    with pytest.raises(ChessworthError, match="has no value"):
        explain_board(chess.Board(QUIET), tables, Sampling())


@pytest.mark.parametrize(
    ("fen", "move", "moved"),
    [
        ("4k3/8/8/8/8/8/P7/4K2R w K - 0 9", "9.O-O", {"h1": "f1"}),
        ("4k3/8/8/3pP3/8/8/8/4K3 w - d6 0 9", "9.exd6", {"e5": "d6", "d5": None}),
        ("4k3/8/8/8/8/8/1p5K/R7 b - - 0 9", "9...bxa1=Q", {"b2": "a1", "a1": None}),
        ("4k3/8/8/8/8/8/P3r3/4K3 w - - 0 9", "9.Kxe2", {"e2": None}),
    ],
)
def test_a_move_follows_each_piece(fen, move, moved):
    board = chess.Board(fen)
    found = contrast_move(board, board.parse_san(move.split(".")[-1]), Material(), Sampling())
    assert found.move == move
    assert {c.square: c.destination for c in found.changes if c.destination != c.square} == moved
    total = sum(change.change for change in found.changes)
    assert total == pytest.approx(found.second.value - found.first.value)


def test_the_largest_disagreement_comes_first():
    found = compare_evaluators(chess.Board(QUIET), Material(), Material(knight=0), Sampling())
    assert {change.square for change in found.changes[:2]} == {"b3", "b6"}


@pytest.mark.parametrize(
    ("conditions", "verdict"),
    [
        ({"outweighs": [["c1", "b6"], ["b6", "a2"]]}, True),
        ({"outweighs": [["c1", "b6"], ["a2", "b6"]]}, False),
        ({"outweighs": [["a2", "b2"]]}, None),
        ({"hinders": ["b6"]}, False),
        ({"alike": ["a2", "b2"], "cancel": ["b3", "b6"]}, True),
        ({"alike": ["a2", "c1"]}, False),
        ({"cancel": ["c1", "h7"]}, False),
    ],
)
def test_claims_are_judged_from_the_values(conditions, verdict):
    found = explain_board(chess.Board(QUIET), Material(), Sampling())
    assert holds(PieceClaim(text="", **conditions), found) is verdict


def test_bad_examples_are_named():
    with pytest.raises(ChessworthError, match="'Mine' names a1"):
        example_board(Example(name="Mine", fen=QUIET, published={"a1": 0.1}))
    with pytest.raises(ChessworthError, match="share the file name 'a-b'"):
        Shapley.checked({"positions": [{"name": name, "fen": QUIET} for name in ("A b", "a/b")]})
