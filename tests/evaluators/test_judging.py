"""The brute-force mate search, against python-chess."""

import chess
import pytest

from chessworth.board.notation import from_boards
from chessworth.board.tactics import played
from chessworth.evaluators.judging import is_forced_mate


def mates(board, plies):
    attacker = plies % 2 == 1
    if not any(board.legal_moves) or plies == 0:
        return board.is_checkmate() and not attacker
    results = (mates(played(board, move), plies - 1) for move in board.legal_moves)
    return any(results) if attacker else all(results)


@pytest.mark.parametrize("fen", ["k7/8/2K5/8/8/8/8/7R w", "7k/8/5K2/8/8/8/8/6Q1 w"])
def test_forced_mates_are_those_of_a_plain_search(fen):
    start = chess.Board(fen)
    boards = [start, *(played(start, move) for move in start.legal_moves)]
    positions = from_boards(boards)
    for plies in range(4):
        ours = [is_forced_mate(positions, row, plies) for row in range(len(boards))]
        assert ours == [mates(board, plies) for board in boards]
    assert is_forced_mate(positions, 0, 3)
