import math
import statistics

import chess
import numpy as np
import pytest

from chessworth.evaluators.judging import JUDGEMENTS, loss, severity
from chessworth.studies.coach.method.moves import hanging_square, opening_family
from chessworth.studies.coach.method.review import game_accuracy

MATE = math.inf


def chance(centipawns):
    return 100 / (1 + math.exp(-0.00368208 * centipawns))


@pytest.mark.parametrize(
    ("before", "after", "judgement"),
    [
        (0, 1, None),
        (0, -0.54, None),
        (0, -0.55, "inaccuracy"),
        (0, -1.11, "mistake"),
        (0, -1.69, "blunder"),
        (15, 4.5, "blunder"),
        (-7, -MATE, "blunder"),
        (-7.01, -MATE, "mistake"),
        (-10, -MATE, "inaccuracy"),
        (MATE, 7, "blunder"),
        (MATE, 9.99, "mistake"),
        (MATE, 10, "inaccuracy"),
        (MATE, -MATE, "blunder"),
        (MATE, MATE, None),
        (-MATE, -MATE, None),
        (3, MATE, None),
    ],
)
def test_lichess_thresholds_and_mates(before, after, judgement):
    assert JUDGEMENTS[severity(np.array([before]), np.array([after]))[0]] == judgement


def test_loss_is_the_fall_in_winning_chance():
    found = loss(np.array([1, -1, MATE]), np.array([-2, 0, 0]))
    assert found == pytest.approx([chance(100) - chance(-200), 0, chance(1000) - 50])


@pytest.mark.parametrize("plies", [2, 19, 45, 120])
def test_accuracy_agrees_with_the_rule_written_out(plies):
    pawns = np.random.default_rng(plies).normal(0, 2, plies + 1).cumsum()
    chances = [chance(min(max(100 * value, -1000), 1000)) for value in pawns]
    size = min(max(plies // 10, 2), 8)
    windows = [chances[:size]] * (size - 2) + [
        chances[i : i + size] for i in range(plies + 2 - size)
    ]
    found = game_accuracy(pawns, np.arange(plies) % 2 == 0)
    for colour, first, sign in (("white", 0, 1), ("black", 1, -1)):
        falls = [sign * (chances[i] - chances[i + 1]) for i in range(first, plies, 2)]
        each = [np.clip(103.1668 * math.exp(-0.043544 * f) - 2.1669, 0, 100) for f in falls]
        weights = [min(max(statistics.pstdev(window), 0.5), 12) for window in windows[first::2]]
        harmonic = statistics.harmonic_mean([max(value, 1) for value in each])
        assert found[colour] == pytest.approx((harmonic + statistics.fmean(each, weights)) / 2)


@pytest.mark.parametrize(
    ("line", "square"),
    [
        ("e4 e5 Qh5 Nf6 Bc4", "h5"),
        ("e4 e5 Nf3 Nc6 Nxe5", "e5"),
        ("e4 e5 Nf3 Nc6 Bb5 a6 Bxc6", None),  # a trade
        ("e4 d5 Nc3 Nf6 a3", None),  # only a pawn is attacked
        ("e4 e5 Nf3 d6 d4 Bg4 a3", None),  # the knight is guarded
    ],
)
def test_hanging_pieces(line, square):
    board = chess.Board()
    *earlier, last = line.split()
    for san in earlier:
        board.push_san(san)
    assert hanging_square(board, board.parse_san(last), None) == (
        square and chess.parse_square(square)
    )


def test_opening_families():
    names = [opening_family(eco, "1.e4 c5") for eco in ("B20", "B99a", "C00", "E99", "?", None)]
    assert names[:4] == [*["Sicilian Defence"] * 2, "French Defence", "King's Indian Defence"]
    assert names[4:] == ["1.e4 c5"] * 2
