from dataclasses import replace

import chess
import numpy as np
import pytest

from chessworth.board.notation import from_boards
from chessworth.studies.squares.method.adjusted import adjusted_values
from chessworth.studies.squares.method.maxims import (
    MAXIMS,
    contrast,
    sixth_rank_pawns,
    support,
)
from chessworth.studies.squares.method.sample import PIECE, SQUARE, state_matrix
from chessworth.studies.squares.page.findings import effect_verdict
from chessworth.studies.squares.settings import Squares

FLAT = np.array([1, 3, 3, 5, 9, 0.0])[PIECE]


def maxim(start):
    return next(maxim for maxim in MAXIMS if maxim.claim.startswith(start))


def test_verdicts_follow_the_table(games, label):
    table = FLAT + 0.5 * ((PIECE == 0) & (SQUARE >= 32)) - 0.5 * ((PIECE == 1) & (SQUARE >= 32))
    table[chess.D6] += 2  # Black's d3
    found = adjusted_values(label(games, table, 0, noise=0.5), 5, False, 0)

    def effect(start, min_games=5):
        return contrast(maxim(start), found, min_games)

    assert effect("Knights gain").value == pytest.approx(-0.5, abs=0.1)
    assert effect_verdict(effect("Knights gain")) == "contradicted"
    assert effect_verdict(effect("Pawns gain")) == "supported"
    assert effect_verdict(effect("Advanced kingside")) == "undecided"
    assert effect("Black's pawn on d3").value == pytest.approx(2, abs=0.4)
    assert effect("Knights are worst", min_games=100) is None


def test_support_agrees_with_python_chess(random_boards):
    counts = sixth_rank_pawns(state_matrix(from_boards(random_boards))[:, 384:])
    for board, (supported, alone) in zip(random_boards, counts, strict=True):
        pawns = board.pieces(chess.PAWN, chess.BLACK)
        defended = [
            bool(board.attackers(chess.BLACK, at) & pawns) for at in pawns & chess.BB_RANK_3
        ]
        assert (supported, alone) == (sum(defended), len(defended) - sum(defended))
    assert counts.sum(axis=0).min() > 0


@pytest.mark.parametrize("bonus", [0, 1.5])
def test_what_support_adds_is_recovered(games, label, bonus):
    sample = label(games, FLAT, 0, noise=0.5)
    lead = (sixth_rank_pawns(sample.white) - sixth_rank_pawns(sample.black))[:, 0]
    found = support(replace(sample, pawns=sample.pawns + bonus * lead), "adjusted", Squares())
    assert found.low < bonus < found.high < bonus + 0.6
