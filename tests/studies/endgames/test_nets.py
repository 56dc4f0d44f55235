import chess
import numpy as np
import pytest
import torch

from chessworth.board.notation import from_boards, from_fens, to_board
from chessworth.board.position import from_frame
from chessworth.learning.inference import predict
from chessworth.studies.endgames.method.batch import Batch
from chessworth.studies.endgames.method.ensemble import parameter_count, widened
from chessworth.studies.endgames.method.features import FACTS, piece_facts, piece_squares
from chessworth.studies.endgames.method.nets import NETS, PlainNet
from chessworth.studies.endgames.settings import Arm


@pytest.fixture(scope="module")
def boards(classified):
    return [to_board(position) for position in from_frame(classified[::20])]


def test_the_768_inputs_are_from_the_movers_side(boards):
    for board, indices in zip(boards, piece_squares(from_boards(boards)), strict=True):
        seen = board if board.turn else board.mirror()
        assert set(indices) - {-1} == {
            384 * (not piece.color) + 64 * (piece.piece_type - 1) + square
            for square, piece in seen.piece_map().items()
        }


def test_the_plain_net_is_the_papers_and_the_wide_one_matches_four_of_them():
    papers = (768 + 1) * 64 + (64 + 1) * 64 + 64 + 1
    assert parameter_count(PlainNet(64, 2)) == papers
    assert parameter_count(PlainNet(widened(Arm(widen=4)), 2)) == pytest.approx(4 * papers, 0.01)


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("plain", chess.Board.mirror),
        ("pieces", chess.Board.mirror),
        ("pieces", lambda board: board.transform(chess.flip_horizontal)),
    ],
)
def test_mirror_images_get_the_same_score(boards, name, image):
    torch.manual_seed(0)
    net = NETS[name](16, 2)
    scores = predict(net, net.encode(Batch(from_boards(boards))))
    assert scores.std() > 1e-4
    assert predict(net, net.encode(Batch(from_boards(map(image, boards))))) == pytest.approx(
        scores, 1e-5
    )


def test_facts_are_within_the_table_and_roles_follow_the_mover(classified):
    facts, _ = piece_facts(from_frame(classified))
    assert (facts.min(), facts.max() < FACTS) == (-1, True)
    _, roles = piece_facts(from_fens(["8/8/8/4k3/8/8/3PK3/8 b"]))
    assert np.sort(roles[0]).tolist() == [-1, -1, 0, 2, 3]
