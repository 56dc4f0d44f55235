import chess
import numpy as np
import polars as pl
import pytest

from chessworth.board.notation import from_boards
from chessworth.board.position import COLUMNS, to_frame
from chessworth.compute.errors import ChessworthError
from chessworth.studies.fairy.method.calibration import (
    MEASURES,
    Calibration,
    calibrate,
    estimates,
    measure,
)
from chessworth.studies.fairy.method.comparison import middlegames
from chessworth.studies.fairy.method.pieces import ORTHODOX, piece
from chessworth.studies.fairy.settings import Fairy


def as_frame(boards):
    plies = [board.ply() for board in boards]
    return to_frame(from_boards(boards)).with_columns(
        ply=pl.Series(plies), group=pl.Series(np.cumsum(np.diff(plies, prepend=0) < 0))
    )


TARGETS = {f"piece {value}": float(value) for value in range(1, 13)}


def made_up(noise=0.0):
    """Two games' measures, in which value is total / 100 + moves / 2, but for the noise."""
    rng, rows = np.random.default_rng(0), []
    for name, value in {**TARGETS, "small": 1.5, "fairy": 7}.items():
        row = dict(zip(MEASURES, rng.uniform(1, 90, len(MEASURES)), strict=True))
        row["moves"] = 2 * (value - row["total"] / 100) + noise * rng.normal()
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
    moves, control, forward, two_moves = [], [], [], []
    for start in ~chess.SquareSet(board.occupied):
        first = destinations(board, start, placed)
        second = {to for via in first for to in destinations(board, via, placed)}
        trial = board.copy(stack=False)
        trial.set_piece_at(start, placed)
        moves.append(len(first))
        control.append(len(trial.attacks(start)))
        ahead = [(to // 8 - start // 8) * (1 if white else -1) > 0 for to in trial.attacks(start)]
        forward.append(sum(ahead))
        two_moves.append(len((second | set(first)) - {start}))
    found = measure([piece(name)], as_frame([board])).filter(white=white)
    expected = np.mean([moves, control, forward, two_moves], axis=1)
    assert found.select(MEASURES[1:]).row(0) == pytest.approx(expected)


def test_the_true_weights_are_found_and_value_a_new_piece():
    fit = calibrate(made_up(), TARGETS)
    expected = dict.fromkeys(fit.weights, 0) | {"total": 0.01, "moves": 0.5}
    assert fit.weights == pytest.approx(expected, abs=1e-9)
    assert fit.error == pytest.approx(0, abs=1e-9)
    assert estimates(fit, made_up())["fairy"].value == pytest.approx(7)
    assert Calibration.from_frame(fit.to_frame()) == fit


def test_a_piece_is_left_out_of_its_own_error():
    measured = made_up(noise=1)
    others = {name: value for name, value in TARGETS.items() if name != "piece 5"}
    unseen = estimates(calibrate(measured, others), measured)["piece 5"].value
    assert calibrate(measured, TARGETS).left_out["piece 5"] == pytest.approx(unseen)


def test_a_stronger_piece_has_a_wider_interval():
    found = estimates(calibrate(made_up(noise=1), TARGETS), made_up())
    small, large = (found[name].high - found[name].value for name in ("small", "fairy"))
    assert 0 < 1.5 * small < large


def test_a_stored_calibration_without_targets_still_gives_values():
    frame = pl.DataFrame([{"weights": {"moves": 0.5}, "errors": dict.fromkeys(ORTHODOX, 0.3)}])
    found = estimates(Calibration.from_frame(frame), made_up())["fairy"]
    assert found.low < found.value == made_up().filter(piece="fairy")["moves"][0] / 2 < found.high


def test_games_that_disagree_widen_the_interval():
    fit = calibrate(made_up(), TARGETS)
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
