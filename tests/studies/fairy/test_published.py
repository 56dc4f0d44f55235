import json

import chess
import pytest

from chessworth.board.notation import from_boards, from_fens
from chessworth.studies.fairy.method.pieces import ORTHODOX, piece
from chessworth.studies.fairy.method.published import ENGINE_VALUES, FEN, TOTALS, Boards, rounded
from chessworth.studies.fairy.method.reach import for_colour


@pytest.fixture(scope="module")
def reference(shared):
    return json.loads((shared / "reference/fairy.json").read_text())


@pytest.fixture(scope="module")
def boards():
    return Boards(from_fens([FEN]))


def test_the_quoted_figures_are_the_published_ones(reference):
    assert reference["published"]["fen"] == FEN
    assert reference["published"]["totals"] == TOTALS
    assert ENGINE_VALUES.items() < reference["engine_values"].items()


def test_the_five_worked_examples(reference, boards):
    examples = reference["published"]["worked_examples"]
    scores = [
        boards.scores(piece(e["piece"]))[chess.parse_square(e["square"]), 0] for e in examples
    ]
    assert scores == [example["score"] for example in examples] == [14, 21, 22, 11, 0]


def test_the_totals_and_rounded_values(reference, boards):
    totals = {name: boards.scores(piece(name)).sum() for name in TOTALS}
    assert totals == reference["by_these_rules"]["totals"]
    assert {n: rounded(t) for n, t in totals.items()} == reference["by_these_rules"]["rounded"]


def plain_score(board, square, placed):
    if board.piece_at(square):
        return 0
    if placed.piece_type == chess.PAWN and square // 8 == (7 if placed.color else 0):
        return plain_score(board, square, chess.Piece(chess.QUEEN, placed.color)) / 2
    trial = board.copy(stack=False)
    trial.set_piece_at(square, placed)
    targets = trial.attacks(square) & board.occupied
    if board.attackers(not placed.color, square) - targets:
        return 0
    return sum((0, 1, 3, 3, 5, 9, 20)[board.piece_type_at(target)] for target in targets)


@pytest.mark.parametrize("white", [False, True])
def test_other_positions_agree_with_python_chess(random_boards, white):
    sample = random_boards[::150]
    boards = Boards(for_colour(from_boards(sample), white))
    for name in ORTHODOX:
        placed = chess.Piece(chess.PIECE_NAMES.index(name), white)
        expected = [
            [plain_score(board, square ^ 63 * white, placed) for board in sample]
            for square in chess.SQUARES
        ]
        assert boards.scores(piece(name)).tolist() == expected
