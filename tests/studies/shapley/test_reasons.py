import json

import chess
import numpy as np
import pytest

from benchmarks.reasons import auc
from chessworth import ChessworthError, Evaluation, explain_move, move_reasons
from chessworth.board.notation import to_board
from chessworth.studies.shapley.method.reasons import roles
from chessworth.studies.shapley.page import reasons as words
from tests.studies.shapley.test_explanation import Material

PIN = "r1bqk2r/ppp2ppp/2n2n2/3p4/1bB2B2/2NP4/PPP2PPP/R2QK1NR w KQkq - 0 7"
SKEWER = "q7/7p/8/3k4/8/8/P3B3/6K1 w - - 0 1"


def parts(fen, line):
    board = chess.Board(fen)
    replay = board.copy()
    found = roles(board, [replay.push_san(san) for san in line.split()], board.turn)
    return {(chess.square_name(role.square), role.text) for role in found}


@pytest.mark.parametrize(
    ("fen", "line", "expected"),
    [
        (
            SKEWER,
            "Bf3+ Kd4 Bxa8",
            {("e2", "plays 1.Bf3+"), ("e2", "plays 2.Bxa8"), ("a8", "is taken by 2.Bxa8")},
        ),
        (
            "4k3/8/5n2/3B4/1b6/2N5/8/4K3 b - - 0 7",
            "Nxd5",
            {
                ("b4", "pins the knight on c3 to the king, so that d5 is safe"),
                ("c3", "is pinned, and cannot well take on d5"),
            },
        ),
        ("3qk3/8/5n2/3B4/8/2N5/8/4K3 b - - 0 7", "Nxd5", {("d8", "guards d5 for 7...Nxd5")}),
        (
            "4q2k/8/8/8/4N3/8/8/K3R3 w - - 0 1",
            "Nf6",
            {("e1", "is uncovered against the queen by 1.Nf6"), ("e8", "is attacked by 1.Nf6")},
        ),
        (
            "4k3/8/2n5/8/8/8/8/4KB2 w - - 0 1",
            "Bb5",
            {("c6", "is pinned to the king by 1.Bb5")},
        ),
        (
            "6k1/5p1p/7B/8/8/8/8/R5K1 w - - 0 1",
            "Ra8#",
            {
                ("f7", "blocks its own king's escape from 1.Ra8#"),
                ("h6", "cuts off the king's escape from 1.Ra8#"),
            },
        ),
        ("4k3/8/8/8/8/8/8/4K2R w K - 0 1", "O-O Ke7 Rf2", {("h1", "plays 2.Rf2")}),
        ("4k3/8/8/3pP3/8/8/8/4K3 w - d6 0 1", "exd6", {("d5", "is taken by 1.exd6")}),
        ("8/P7/8/8/8/7k/8/4K3 w - - 0 1", "a8=Q Kg3 Qa1", {("a7", "plays 2.Qa1")}),
    ],
)
def test_roles_name_the_pieces_by_their_first_squares(fen, line, expected):
    assert expected <= parts(fen, line)


def test_a_piece_that_nothing_can_take_needs_no_guard():
    assert parts("3qk3/8/5n2/8/8/8/8/4K3 b - - 0 7", "Nd5") == {("f6", "plays 7...Nd5")}


def test_every_piece_but_the_kings_gets_a_weight_and_the_line_is_legal(random_boards):
    for board in random_boards[5::200]:
        for move in list(board.legal_moves)[:1]:
            found = move_reasons(board.fen(), move.uci(), evaluator=Material())
            pieces = board.piece_map(mask=~board.kings)
            expected = {chess.square_name(at): piece.symbol() for at, piece in pieces.items()}
            assert {reason.square: reason.piece for reason in found.reasons} == expected
            weights = [reason.weight for reason in found.reasons]
            assert weights == sorted(weights, reverse=True)
            assert all(0 <= weight <= 1 for weight in weights)
            replay = board.copy()
            line = [replay.push_san(san) for san in found.line]
            assert line[0] == move


def test_the_effect_is_the_fall_in_the_softmax_share():
    def share(board):
        """Of Rxa5, among moves of which it alone wins anything."""
        odds = np.exp(3 / 2) if board.piece_at(chess.A5) else 1
        return odds / (odds + board.legal_moves.count() - 1)

    board = chess.Board("7k/7p/8/n7/8/8/8/R6K w - - 0 1")
    found = move_reasons(board.fen(), "Rxa5", evaluator=Material())
    less = board.copy()
    less.remove_piece_at(chess.A5)
    effects = {reason.square: reason.effect for reason in found.reasons}
    expected = {"a1": 1, "a5": 1 - share(less) / share(board), "h7": 0}
    assert effects == pytest.approx(expected, abs=1e-4)


def test_an_evaluator_may_lack_the_other_moves_but_not_this_one():
    class BishopOnF3:
        name = "a few labels"

        def evaluate(self, positions):
            known = [to_board(row).piece_at(chess.F3) is not None for row in positions]
            return Evaluation.of_scores(np.where(known, 0.9, np.nan))

    found = move_reasons(SKEWER, "Bf3+", evaluator=BishopOnF3())
    assert (found.reasons[0].square, found.loss) == ("e2", 0)
    with pytest.raises(ChessworthError, match=r"no value for the position after 1\.a3"):
        move_reasons(SKEWER, "a3", evaluator=BishopOnF3())


def test_a_stalemate_is_a_mistake_with_no_refutation():
    found = move_reasons("7k/8/5K2/8/8/8/8/6Q1 w - - 0 1", "Qg6", evaluator=Material())
    assert (found.line, found.refutation, found.best) == (["Qg6"], None, "Qg7#")
    assert words.judgement_sentence(found).startswith("1.Qg6 is a blunder: it costs 48 points")


def test_a_win_that_misses_a_mate_is_not_called_as_good():
    found = move_reasons("7k/8/5K2/8/8/8/8/R5Q1 w - - 0 1", "Rb1", evaluator=Material())
    assert words.judgement_sentence(found).startswith("1.Rb1 passes up 1.Qg7#")


def test_the_reasons_come_before_the_shapley_values():
    evaluator, early = Material(), []
    found = explain_move(
        SKEWER,
        "Bf3+",
        evaluator=evaluator,
        on_reasons=lambda reasons: early.append((reasons, len(evaluator.seen))),
    )
    ((reasons, seen),) = early
    assert (found.reasons, found.line, found.move) == (reasons.reasons, reasons.line, "1.Bf3+")
    assert seen < len(evaluator.seen)
    assert len(found.changes) == 4


def test_a_skewer_is_explained_by_its_pieces(stockfish):
    found = move_reasons(SKEWER, "Bf3+", nodes=200)
    assert [reason.square for reason in found.reasons[:2]] == ["e2", "a8"]
    assert (found.line[::2][:2], found.refutation) == (["Bf3+", "Bxa8"], None)


def test_a_blunder_is_explained_by_the_pin_behind_its_refutation(stockfish):
    found = move_reasons(PIN, "Bxd5")
    assert (found.refutation, found.line[:2]) == ("Nxd5", ["Bxd5", "Nxd5"])
    assert {reason.square for reason in found.reasons[:3]} == {"f6", "c4", "b4"}
    assert words.judgement_sentence(found).startswith("7.Bxd5 is a blunder, answered by 7...Nxd5")
    assert words.variation(found).startswith("7.Bxd5 Nxd5 8.")


@pytest.mark.slow
def test_the_weights_rank_the_pieces_that_experts_marked(stockfish, shared):
    """On every sixth puzzle; benchmarks/reasons.py takes them all."""
    scores = []
    for puzzle in json.loads((shared / "data/marked-puzzles.json").read_text())[::6]:
        found = move_reasons(puzzle["fen"], puzzle["solution"][0])
        scores.append(auc({r.square: r.weight for r in found.reasons}, puzzle["marked"]))
    assert np.mean(scores) >= 0.83
