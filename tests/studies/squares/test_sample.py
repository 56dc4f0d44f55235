import chess
import numpy as np
import polars as pl

from chessworth.board.notation import from_boards, from_move
from chessworth.board.position import to_frame
from chessworth.studies.squares.method.sample import (
    ZONE,
    ZONE_NAMES,
    is_endgame,
    quiet_mask,
    state_matrix,
)


def test_states_agree_with_python_chess(random_boards):
    boards = random_boards[::10]
    for board, row in zip(boards, state_matrix(from_boards(boards)).toarray(), strict=True):
        expected = {
            64 * (piece.piece_type - 1) + (at if piece.color else 384 + chess.square_mirror(at))
            for at, piece in board.piece_map().items()
        }
        assert set(np.flatnonzero(row)) == expected


def test_quiet_goes_by_the_best_move_and_else_by_the_move_played(random_boards):
    boards = [board for board in random_boards[::5] if not board.is_game_over()]
    moves = [sorted(board.legal_moves, key=board.is_capture) for board in boards]
    best = [legal[0] if index % 2 else None for index, legal in enumerate(moves)]
    frame = to_frame(from_boards(boards)).with_columns(
        move=pl.Series([from_move(legal[-1]) for legal in moves], dtype=pl.UInt16),
        best_move=pl.Series([from_move(move) if move else 0 for move in best], dtype=pl.UInt16),
    )
    expected = [
        not board.is_check() and not board.is_capture(move or legal[-1])
        for board, move, legal in zip(boards, best, moves, strict=True)
    ]
    assert quiet_mask(frame).tolist() == expected
    assert 0.2 < np.mean(expected) < 0.9


def test_two_rooks_and_a_minor_piece_each_are_an_endgame_and_more_is_not():
    fens = ["r1b1k2r/8/8/8/8/8/8/RN2K2R w - - 0 1", "r1b1k2r/8/8/8/8/8/8/RNB1K2R w - - 0 1"]
    assert is_endgame(from_boards(map(chess.Board, fens))).tolist() == [True, False]


def test_zones_are_named_for_their_squares():
    assert ZONE_NAMES[ZONE[chess.G1]] == "kingside, first two ranks"
    assert ZONE_NAMES[ZONE[chess.E4]] == "centre, third and fourth ranks"
    assert ZONE_NAMES[ZONE[chess.C5]] == "queenside, opponent's half"
