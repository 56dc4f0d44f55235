import dataclasses
import random

import chess
import numpy as np
import pytest

from chessworth import ChessworthError
from chessworth.board.notation import from_boards, from_move
from chessworth.search.alphabeta import PAWN, evaluate, follow, set_root
from chessworth.search.analysis import Search, static_pawns
from chessworth.search.nnue import MAX_PLY, OUTPUT_LIMIT, WEIGHT_LIMIT, read_nnue
from tests.search.nets import random_net
from tests.search.plain import net_pawns


def eventful_game(seed):
    """Random moves, but castling, en passant and promotion whenever they are legal."""
    chance = random.Random(seed)
    board = chess.Board("r3k2r/pPp1p1p1/2nq4/3P1P2/1p1p4/2N2B2/P1P1P1pP/R3K2R w KQkq - 0 1")
    while board.ply() < MAX_PLY - 1 and (moves := list(board.legal_moves)):
        special = [m for m in moves if board.is_castling(m) or board.is_en_passant(m)]
        special += [m for m in moves if m.promotion and chance.random() < 0.1]
        board.push(chance.choice(special or moves))
    return board


@pytest.mark.parametrize("width", [5, 32, 80])
def test_updates_move_by_move_agree_with_the_whole_board_and_with_floats(width):
    net, seen, errors = random_net(width), set(), []
    record = Search(net).record
    for seed in range(6):
        game = eventful_game(seed)
        board, boards, updated = game.root(), [], []
        row = tuple(from_boards([board])[0])
        total = set_root(record, row)
        for ply, move in enumerate(game.move_stack, 1):
            seen |= {"castling"} if board.is_castling(move) else {move.promotion}
            seen |= {"en passant"} if board.is_en_passant(move) else set()
            board.push(move)
            after = tuple(from_boards([board])[0])
            total, row = follow(record, row, np.uint16(from_move(move)), after, total, ply), after
            updated.append(evaluate(record, row, total, ply) / PAWN)
            boards.append(board.copy(stack=False))
        positions, sign = from_boards(boards), [1 if each.turn else -1 for each in boards]
        assert updated == (sign * static_pawns(net, positions)).tolist()
        floats = sign * net.evaluate_unfinished(positions).pawns
        assert floats[::5] == pytest.approx([net_pawns(b, net) for b in boards[::5]], abs=1e-5)
        errors += list(floats - updated)
    assert seen >= {"castling", "en passant", chess.QUEEN, chess.KNIGHT}
    assert np.std(errors) < 0.015
    assert np.abs(errors).max() < 0.06


@pytest.mark.parametrize("sign", [1, -1])
def test_the_largest_weights_do_not_overflow(sign):
    net = random_net(16)
    extreme = dataclasses.replace(
        net,
        features=np.full_like(net.features, sign * WEIGHT_LIMIT),
        bias=np.full_like(net.bias, sign * WEIGHT_LIMIT),
        outputs=np.full_like(net.outputs, OUTPUT_LIMIT / 32),
    )
    start = from_boards([chess.Board()])
    assert static_pawns(extreme, start) == pytest.approx(extreme.evaluate(start).pawns, abs=0.05)
    with pytest.raises(ValueError, match="features must be numbers within"):
        dataclasses.replace(extreme, features=1.1 * extreme.features)


def test_a_net_survives_its_file_and_a_cut_file_is_refused(tmp_path):
    net, start = random_net(8), from_boards([chess.Board()])
    (path := tmp_path / "net.npz").write_bytes(net.npz())
    assert read_nnue(path).evaluate(start).pawns == pytest.approx(net.evaluate(start).pawns)
    path.write_bytes(net.npz()[:5000])
    with pytest.raises(ChessworthError, match="is no nnue net"):
        read_nnue(path)
