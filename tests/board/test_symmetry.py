import chess
import numpy as np
import pytest

from chessworth.board import symmetry
from chessworth.board.notation import from_boards, from_fens, to_fens


def test_the_movers_side_is_python_chess_mirror(random_boards):
    boards = [*random_boards, chess.Board("r3k3/8/8/8/3pP3/8/8/4K2R b Kq e3")]
    expected = from_boards(board if board.turn else board.mirror() for board in boards)
    assert np.array_equal(symmetry.from_movers_side(from_boards(boards)), expected)


@pytest.mark.parametrize(
    ("fen", "classes"),
    [("8/6Q1/8/8/8/5K2/7k/8 w - -", 1), ("8/8/8/4k3/8/2P5/4K3/8 w - -", 4)],
)
def test_images_merge_only_where_the_game_is_the_same(fen, classes):
    images = [chess.Board(fen)]
    for flip in (chess.flip_horizontal, chess.flip_vertical, chess.flip_diagonal):
        images += [board.transform(flip) for board in images]
    assert len(set(to_fens(symmetry.canonical(from_boards(images))))) == classes


def test_en_passant_follows_the_mirror():
    keys = symmetry.mirror_keys(
        from_fens(
            [
                "k7/8/8/1pP5/8/8/8/K7 w - b6",
                "7k/8/8/5Pp1/8/8/8/7K w - g6",
                "k7/8/8/8/1Pp5/8/8/K7 b - b3",
                "k7/8/8/1pP5/8/8/8/K7 w - -",
            ]
        )
    )
    assert keys[0] == keys[1] == keys[2] != keys[3]


def test_castling_rights_allow_no_symmetry():
    positions = from_fens(["4k3/8/8/8/8/8/8/4K2R w K", "4k3/8/8/8/8/8/8/R3K3 w Q"])
    assert np.array_equal(symmetry.canonical(positions), positions)
