import chess
import numpy as np
import pytest

from chessworth.board import position, rules
from chessworth.board.notation import from_boards, from_fens, from_move, to_fens, to_move

# Published perft counts, from the Chess Programming Wiki's "Perft Results".
PERFT = [
    (chess.STARTING_FEN, 5, 4_865_609),
    ("r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq -", 4, 4_085_603),
    ("8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - -", 6, 11_030_083),
    ("r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1", 5, 15_833_292),
    ("rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ - 1 8", 4, 2_103_487),
    ("r4rk1/1pp1qppp/p1np1n2/2b1p1B1/2B1P1b1/P1NP1N2/1PP1QPPP/R4RK1 w - - 0 10", 4, 3_894_594),
]


@pytest.mark.parametrize(("fen", "depth", "nodes"), PERFT)
def test_perft(fen, depth, nodes):
    level = from_fens([fen])
    for _ in range(depth - 1):
        level = rules.children(level)[2]
    assert rules.degree(level).sum() == nodes


def assert_agrees_with_python_chess(boards):
    positions = from_boards(boards)
    parents, moves, after = rules.children(positions)
    captures = rules.is_capture(positions[parents], moves)
    ours = set(zip(parents.tolist(), map(to_move, moves), to_fens(after), captures, strict=True))
    theirs = set()
    for index, board in enumerate(boards):
        for move in board.legal_moves:
            capture = board.is_capture(move)
            board.push(move)
            theirs.add((index, move, board.epd() + " 0 1", capture))
            board.pop()
    assert ours == theirs
    assert len(moves) == len(theirs)
    assert rules.in_check(positions).tolist() == [board.is_check() for board in boards]
    assert rules.playable(positions).all()


def test_random_positions_agree_with_python_chess(random_boards):
    assert_agrees_with_python_chess(random_boards[::4])


def test_move_codes_round_trip():
    for uci in ("e2e4", "a7a8q", "h2g1n", "e1g1"):
        assert to_move(from_move(chess.Move.from_uci(uci))).uci() == uci


@pytest.mark.parametrize(
    "fen",
    [
        "8/8/8/8/8/8/8/K7 w - -",
        "kK6/8/8/8/8/8/8/8 w - -",
        "k6R/8/8/8/8/8/8/K7 w - -",
        "k6P/8/8/8/8/8/8/K7 w - -",
    ],
)
def test_impossible_positions_are_not_playable(fen):
    assert not rules.playable(from_boards([chess.Board(fen)]))[0]


def test_rights_without_their_pieces_are_cleaned():
    positions = from_fens(["r3k2r/8/8/3pP3/8/8/8/R3K2R w KQkq d6"])
    assert np.array_equal(rules.cleaned(positions), positions)
    positions[:, :7] &= ~np.uint64(chess.BB_H1 | chess.BB_D5)
    assert not rules.playable(positions)[0]
    assert to_fens(rules.cleaned(positions)) == ["r3k2r/8/8/4P3/8/8/8/R3K3 w Qkq - 0 1"]


def test_frames_round_trip(random_boards):
    positions = from_boards(random_boards)
    assert np.array_equal(position.from_frame(position.to_frame(positions)), positions)
    assert position.piece_count(positions).tolist() == [b.piece_count() for b in random_boards]


def test_material_is_named_as_syzygy_does():
    positions = from_fens(["8/8/4k3/4p3/r7/8/8/R3K3 w", "8/8/8/8/8/k7/8/KQ6 b"])
    assert position.material_names(positions).tolist() == ["KRPvKR", "KQvK"]
