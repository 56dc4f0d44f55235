import chess
import pytest

from chessworth.board.tactics import exchange_gain, gain_on, numbered


@pytest.mark.parametrize(
    ("fen", "capture", "gain"),
    [
        ("1k1r4/1pp4p/p7/4p3/8/P5P1/1PP4P/2K1R3 w", "Rxe5", 1),
        ("1k1r3q/1ppn3p/p4b2/4p3/8/P2N2P1/1PP1R1BP/2K1Q3 w", "Nxe5", -2),  # batteries on both sides
        ("4k3/8/4p3/3n4/8/2N5/8/4K3 w", "Nxd5", 0),
        ("4k3/8/4p3/3n4/8/2N5/8/K3R3 w", "Nxd5", 3),  # the guard is pinned
    ],
)
def test_exchanges(fen, capture, gain):
    board = chess.Board(fen)
    move = board.parse_san(capture)
    assert exchange_gain(board, move) == gain
    assert gain_on(board, move.to_square) == max(gain, 0)


def test_moves_are_numbered():
    board = chess.Board("4k3/8/8/8/8/8/8/4K3 b - - 0 7")
    assert numbered(board, board.parse_san("Kd7")) == "7...Kd7"
