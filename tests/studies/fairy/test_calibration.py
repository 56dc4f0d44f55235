import chess
import numpy as np
import polars as pl
import pytest

from chessworth.board.notation import from_boards
from chessworth.board.position import COLUMNS, to_frame
from chessworth.compute.errors import ChessworthError
from chessworth.studies.fairy.method import stored
from chessworth.studies.fairy.method.calibration import CANDIDATES, calibrate, estimates
from chessworth.studies.fairy.method.measures import MEASURES, measure
from chessworth.studies.fairy.method.pieces import ORTHODOX, piece
from chessworth.studies.fairy.method.survey import middlegames
from chessworth.studies.fairy.settings import Fairy


def as_frame(boards):
    plies = [board.ply() for board in boards]
    return to_frame(from_boards(boards)).with_columns(
        ply=pl.Series(plies), group=pl.Series(np.cumsum(np.diff(plies, prepend=0) < 0))
    )


def made_up(seed=0):
    """Two games' measures, in which value is exactly total / 100 + moves / 2."""
    rng, rows = np.random.default_rng(seed), []
    for name, value in {**ORTHODOX, "fairy": 7}.items():
        row = dict(zip(MEASURES, rng.uniform(1, 90, 4), strict=True))
        row["moves"] = 2 * (value - row["total"] / 100)
        rows += [{"piece": name, "group": group, **row} for group in (0, 1)]
    return pl.DataFrame(rows)


def destinations(board, start, placed):
    trial = board.copy(stack=False)
    trial.set_piece_at(start, placed)
    return trial.attacks(start) - chess.SquareSet(board.occupied_co[placed.color])


@pytest.mark.parametrize("white", [False, True])
@pytest.mark.parametrize("name", ["knight", "queen"])
def test_mobility_agrees_with_python_chess(random_boards, name, white):
    board, placed = random_boards[40], chess.Piece(chess.PIECE_NAMES.index(name), white)
    moves, control, two_moves = [], [], []
    for start in ~chess.SquareSet(board.occupied):
        first = destinations(board, start, placed)
        second = {to for via in first for to in destinations(board, via, placed)}
        trial = board.copy(stack=False)
        trial.set_piece_at(start, placed)
        moves.append(len(first))
        control.append(len(trial.attacks(start)))
        two_moves.append(len((second | set(first)) - {start}))
    found = measure([piece(name)], as_frame([board])).filter(white=white)
    expected = np.mean([moves, control, two_moves], axis=1)
    assert found.select("moves", "control", "two_moves").row(0) == pytest.approx(expected)


def test_the_true_model_wins_and_values_a_new_piece():
    fits = calibrate(made_up())
    assert len(fits) == len(CANDIDATES)
    assert fits[0].weights == pytest.approx({"total": 0.01, "moves": 0.5})
    assert fits[0].error == pytest.approx(0, abs=1e-9)
    assert estimates(fits[0], made_up())["fairy"].value == pytest.approx(7)
    assert stored.from_frame(stored.to_frame(fits[0])) == fits[0]


def test_fairy_pieces_play_no_part_in_the_fit():
    assert calibrate(made_up()) == calibrate(made_up().filter(pl.col("piece") != "fairy"))


def test_a_piece_is_left_out_of_its_own_error():
    totals = dict(made_up().select("piece", "total").iter_rows())
    others = [name for name in ORTHODOX if name != "rook"]
    slope = sum(totals[n] * ORTHODOX[n] for n in others) / sum(totals[n] ** 2 for n in others)
    alone = next(fit for fit in calibrate(made_up()) if fit.name == "total")
    assert alone.errors["rook"] == pytest.approx(slope * totals["rook"] - 5)


def test_games_that_disagree_widen_the_interval():
    fit = calibrate(made_up())[0]
    noisy = made_up().with_columns(pl.col("moves") + 2 * pl.col("group") - 1)
    steady, unsteady = (estimates(fit, frame)["fairy"] for frame in (made_up(), noisy))
    assert steady.high - steady.low == pytest.approx(0, abs=1e-6)
    assert unsteady.low < 6 < 8 < unsteady.high


def test_the_sample_is_seeded_distinct_and_from_middlegames(random_boards):
    frame, settings = as_frame(random_boards * 2), Fairy(positions=200)
    sample = middlegames(frame, settings)
    assert sample.equals(middlegames(frame, settings))
    assert not sample.equals(middlegames(frame, Fairy(positions=200, seed=1)))
    assert sample.select(COLUMNS).n_unique() == sample.height == 200
    assert sample.join(frame.filter(pl.col("ply") < 20), on=COLUMNS).is_empty()
    with pytest.raises(ChessworthError, match="Add games"):
        middlegames(frame, Fairy(first_ply=1000))
