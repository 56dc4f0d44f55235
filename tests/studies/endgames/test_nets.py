import chess
import numpy as np
import pytest
import torch

from chessworth.board.notation import from_boards, from_fens, to_board
from chessworth.board.position import from_frame
from chessworth.learning.batch import Batch
from chessworth.learning.nets import parameter_count, predict
from chessworth.studies.endgames.method import races
from chessworth.studies.endgames.method.ensemble import widened
from chessworth.studies.endgames.method.features import FACTS, piece_facts, piece_squares
from chessworth.studies.endgames.method.nets import NETS, PlainNet
from chessworth.studies.endgames.method.piece_nets import FACT_COLUMNS, GraphNet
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
        ("graph", chess.Board.mirror),
        ("graph", lambda board: board.transform(chess.flip_horizontal)),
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


def king_walk(board, pawn):
    """The moves that Black's king needs to get ahead of White's pawn, if nothing else moves."""
    board, reached = board.copy(), {board.king(chess.BLACK)}
    board.remove_piece_at(*reached)
    barred = board.pieces(chess.PAWN, chess.BLACK)
    free = [s for s in chess.SQUARES if s not in barred and not board.attackers(chess.WHITE, s)]
    for moves in range(8):
        if reached & set(range(pawn + 8, 64, 8)):
            return moves
        reached |= {s for s in free if any(chess.square_distance(s, r) == 1 for r in reached)}
    return 8


def test_a_kings_walk_to_stop_a_pawn_goes_round_attacked_squares(boards):
    seen = [board if board.turn else board.mirror() for board in boards]
    found, expected = [], []
    for board, facts in zip(seen, races.race_facts(from_boards(seen)), strict=True):
        for slot, square in enumerate(chess.SquareSet(board.occupied_co[chess.WHITE])):
            if board.piece_type_at(square) == chess.PAWN:
                found.append((facts[slot, 8] - races._PAWN_STARTS[4]) // 12 - 9)
                expected.append(king_walk(board, square))
    assert found == expected
    assert {0, 3, 8} <= set(found)


def test_an_ablation_drops_its_own_facts_alone(classified):
    batch = Batch(from_frame(classified))
    whole = GraphNet(4, 1).encode(batch)[0]
    assert FACTS < whole.max() < GraphNet.INPUTS
    dropped = sum(GraphNet(4, 1, group).encode(batch)[0] != whole for group in FACT_COLUMNS)
    kept = (whole >= 0) & (dropped == 0)
    assert dropped.max() == 1
    assert np.flatnonzero(kept.any(axis=(0, 1))).tolist() == [1]  # whose move it is


def test_facts_do_not_depend_on_the_number_of_cores(classified, monkeypatch):
    positions = np.resize(from_frame(classified), (301, 8))
    monkeypatch.setenv("CHESSWORTH_WORKERS", "3")
    found = NETS["pieces"](4, 1).encode(Batch(positions))
    assert all(map(np.array_equal, found, piece_facts(positions)))


def test_facts_are_within_the_table_and_roles_follow_the_mover(classified):
    facts, _ = piece_facts(from_frame(classified))
    assert (facts.min(), facts.max() < FACTS) == (-1, True)
    _, roles = piece_facts(from_fens(["8/8/8/4k3/8/8/3PK3/8 b"]))
    assert np.sort(roles[0]).tolist() == [-1, -1, 0, 2, 3]
