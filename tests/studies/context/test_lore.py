import chess
import numpy as np
import pytest

from chessworth import Evaluation
from chessworth.board.notation import to_board
from chessworth.board.position import from_frame
from chessworth.board.tactics import gain_on
from chessworth.games.reading import read_games
from chessworth.games.settings import GameFilter
from chessworth.learning.intervals import Interval
from chessworth.search.match import MatchResult
from chessworth.search.table import MATERIAL
from chessworth.studies.context.lore import ENGINE, MAXIMS, measure_lore
from chessworth.studies.context.maps import ValuesBySquare
from chessworth.studies.context.section import context_section
from chessworth.studies.context.standings import ArmOutcome
from tests.conftest import ROOT


def pawns(board, colour=chess.WHITE):
    return [divmod(square, 8) for square in board.pieces(chess.PAWN, colour)]


def outposts(board):
    knights = [divmod(square, 8) for square in board.pieces(chess.KNIGHT, chess.WHITE)]
    enemy = pawns(board, chess.BLACK)
    return sum(not any(abs(f - file) == 1 and r > rank for r, f in enemy) for rank, file in knights)


def open_files(board):
    closed = {file for colour in chess.COLORS for _, file in pawns(board, colour)}
    return sum(rook % 8 not in closed for rook in board.pieces(chess.ROOK, chess.WHITE))


def passed(board):
    enemy = pawns(board, chess.BLACK)
    return sum(
        not any(abs(f - file) <= 1 and r > rank for r, f in enemy) for rank, file in pawns(board)
    )


def doubled(board):
    return len(pawns(board)) - len({file for _, file in pawns(board)})


def isolated(board):
    files = [file for _, file in pawns(board)]
    return sum(file - 1 not in files and file + 1 not in files for file in files)


def bishop_pair(board):
    return len(board.pieces(chess.BISHOP, chess.WHITE)) == 2


def shelter(board):
    return board.king(chess.WHITE) + 8 in board.pieces(chess.PAWN, chess.WHITE)


FEATURES = dict(
    zip(
        (maxim.name for maxim in MAXIMS),
        (outposts, open_files, passed, doubled, isolated, bishop_pair, shelter),
        strict=True,
    )
)


class Counting:
    """Half a pawn for each of White's cases of one feature, counted in its own way."""

    name = "counting"

    def __init__(self, feature):
        self.feature = feature

    def evaluate(self, positions):
        return Evaluation.of_pawns(np.array([self.feature(to_board(p)) / 2 for p in positions]))


@pytest.fixture(scope="module")
def sample():
    file = ROOT / "data" / "starter" / "masters.pgn.zst"
    rows = read_games([file], GameFilter(max_games=100))[1].gather_every(5)
    return from_frame(rows), rows["game"].to_numpy()


@pytest.fixture(scope="module")
def lore(sample):
    judges = {name: Counting(feature) for name, feature in FEATURES.items()}
    return measure_lore(
        *sample, judges | {"nnue": Counting(shelter), ENGINE: MATERIAL}, 15, "Outpost"
    )


def test_each_edit_takes_away_its_feature_and_no_material(lore):
    assert [each.name for each in lore] == list(FEATURES)
    for each in lore:
        assert 0.4 < each.effects[each.name].value < 0.9, each.name
        assert each.effects[ENGINE].value == pytest.approx(0, abs=1e-9)
    by_name = {each.name: each for each in lore}
    outpost = by_name["Outpost"]
    assert outpost.beyond_baseline[ENGINE].value == pytest.approx(-outpost.effects["Outpost"].value)
    assert by_name["Open file"].holds("Open file") is True
    assert by_name["Doubled pawns"].holds("Doubled pawns") is False


def test_the_examples_are_legal_and_nothing_hangs(lore):
    for board in (chess.Board(fen) for each in lore for fen in each.example):
        assert board.is_valid()
        assert not board.is_check()
        theirs = chess.SquareSet(board.occupied_co[not board.turn] & ~board.kings)
        assert not any(gain_on(board, square) for square in theirs)


def test_too_few_positions_give_no_lore(sample):
    positions, games = sample
    assert measure_lore(positions[:3], games[:3], {ENGINE: MATERIAL}, 15) == []


def test_maps_count_blacks_pieces_on_the_mirrored_square(sample):
    values = ValuesBySquare.of(MATERIAL, sample[0][:1])
    assert values.count[1, [chess.B1, chess.G1, chess.B8]].tolist() == [2, 2, 0]
    assert [values.piece_mean(piece) for piece in range(5)] == pytest.approx([1, 3, 3, 5, 9])
    assert values.spread.max() == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("change", "elo", "fit", "play"),
    [
        (-0.2, 90, "20% less than", "beats"),
        (0.01, 10, "not clearly different from", "cannot be told apart from"),
        (0.2, -90, "20% more than", "loses to"),
    ],
)
def test_the_text_follows_the_intervals(change, elo, fit, play, lore, sample):
    def standing(name, mse, change, elo):
        match = MatchResult(name, "pesto", elo, elo - 20, elo + 20, 100, 40, 20, 40, 3, None)
        return ArmOutcome(name, mse, Interval(mse, 0, 2), mse, change, match)

    paired = Interval(change, change - 0.05, change + 0.05)
    standings = [standing("table", 1, None, 0), standing("nnue", 1 + change, paired, elo)]
    section = context_section(standings, "nnue", lore, ValuesBySquare.of(MATERIAL, sample[0][:50]))
    assert fit in section.findings[1]
    assert f"It {play} PeSTO" in section.findings[1]
    assert section.claims[-1].verdict == "supported"
    assert section.claims[0].verdict == "undecided"
    assert section.html.count("In the control") == len(MAXIMS)
