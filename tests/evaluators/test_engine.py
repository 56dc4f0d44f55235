import chess
import chess.engine
import numpy as np
import pytest

from chessworth.board.notation import from_boards, from_fens, to_board, to_fens, to_move
from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.engine import Engine
from chessworth.evaluators.judging import move_values
from chessworth.evaluators.protocol import require
from chessworth.evaluators.settings import find_stockfish
from chessworth.evaluators.uci import TRIAL_POSITION

MATES = ["8/6Q1/8/8/8/5K2/7k/8 w", "8/6q1/8/8/8/5k2/7K/8 b", "8/6Q1/8/8/8/5K2/7k/8 b"]


def test_labels_equal_those_of_python_chess_client(stockfish, positions):
    positions = np.concatenate([positions, from_fens(MATES)])
    ours = Engine(nodes=1000).evaluate(positions)
    with chess.engine.SimpleEngine.popen_uci(str(stockfish)) as engine:
        engine.configure({"Hash": 1})
        for row, position in enumerate(positions):
            limit, info = chess.engine.Limit(nodes=1000), chess.engine.INFO_SCORE
            theirs = engine.play(to_board(position), limit, game=object(), info=info)
            score = theirs.info["score"].white()
            assert to_move(ours.best_move[row]) == theirs.move
            assert ours.score[row] == pytest.approx(
                score.wdl(model="lichess").expectation(), abs=1e-3
            )
            if not score.is_mate():
                assert ours.pawns[row] == score.score() / 100
    assert np.sign(ours.pawns[-3:]).tolist() == [1, -1, 1]


def test_labels_do_not_depend_on_order_or_workers(stockfish, positions, monkeypatch):
    first = Engine(nodes=500).evaluate(positions)
    monkeypatch.setenv("CHESSWORTH_WORKERS", "3")
    again = Engine(nodes=500).evaluate(positions[::-1])
    assert np.array_equal(first.pawns, again.pawns[::-1])


def test_only_new_positions_limits_and_engines_are_paid_for(fake_engine, positions, tmp_path):
    def searched(path, nodes, count):
        engine = Engine(path, nodes=nodes, store=tmp_path / "labels.sqlite")
        assert engine.evaluate(np.tile(positions[:count], (2, 1))).known.all()
        return engine.searched

    path = fake_engine().rename(tmp_path / "old")
    assert [searched(path, 1, 10), searched(path, 1, 15), searched(path, 2, 15)] == [10, 5, 15]
    assert searched(fake_engine(name="Fake 2"), 1, 15) == 15


def test_finished_and_impossible_positions_never_reach_the_engine(fake_engine):
    fens = ["k7/1Q6/1K6/8/8/8/8/8 b", "k7/2Q5/1K6/8/8/8/8/8 b", "kK6/8/8/8/8/8/8/8 w"]
    engine = Engine(fake_engine(), nodes=1)
    result = engine.evaluate(from_boards(map(chess.Board, fens)))
    np.testing.assert_equal(result.score, [1, 0.5, np.nan])
    assert engine.searched == 0


@pytest.mark.parametrize("name", ["Fake", "Stockfish imitation"])
@pytest.mark.parametrize("fault", ["os._exit(1)", "time.sleep(60)"])
def test_an_engine_that_crashes_or_hangs_is_restarted(fake_engine, positions, fault, name):
    path = fake_engine(f"{to_fens(positions[5:6])[0]!r} in fen and not once.exists()", fault, name)
    result = Engine(path, nodes=1, timeout=1).evaluate(positions)
    assert path.with_name(path.name + ".failed").exists()
    lengths = [len(f"position fen {fen}\n") for fen in to_fens(positions)]
    assert np.abs(result.pawns * 100) == pytest.approx(lengths)


def test_a_position_that_keeps_killing_the_engine_is_reported(fake_engine, random_boards, capsys):
    positions = from_boards(random_boards[:120])
    fen = to_fens(positions[5:6])[0]
    engine = Engine(fake_engine(f"{fen!r} in fen", "os._exit(1)"), nodes=1)
    assert np.flatnonzero(~engine.evaluate(positions).known).tolist() == [5]
    assert fen in capsys.readouterr().err
    with pytest.raises(ChessworthError, match=fen):
        require(engine, positions)


def test_blocks_repeat_on_any_cores_and_stay_out_of_the_positions_keys(
    stockfish, positions, tmp_path, monkeypatch
):
    positions = np.concatenate([from_fens(["k7/1Q6/1K6/8/8/8/8/8 b"]), positions[:50]])
    engine = Engine(nodes=300, store=tmp_path / "labels.sqlite")
    blocks = engine.evaluate_in_blocks(positions, 20)
    with chess.engine.SimpleEngine.popen_uci(str(stockfish)) as theirs:
        theirs.configure({"Hash": 1})
        limit = chess.engine.Limit(nodes=300)
        moves = [
            theirs.play(to_board(row), limit, game=index // 20).move
            for index, row in enumerate(positions[1:])
        ]
    assert list(map(to_move, blocks.best_move[1:])) == moves
    assert blocks.pawns[0] == 21
    monkeypatch.setenv("CHESSWORTH_WORKERS", "3")
    assert np.array_equal(Engine(nodes=300).evaluate_in_blocks(positions, 20).pawns, blocks.pawns)

    assert np.array_equal(engine.evaluate_in_blocks(positions, 20).pawns, blocks.pawns)
    assert engine.searched == 50
    assert not np.array_equal(engine.evaluate(positions).pawns, blocks.pawns)
    assert engine.searched == 100


def test_a_block_starts_again_after_a_crash(fake_engine, positions):
    crash = f"{to_fens(positions[5:6])[0]!r} in fen and not once.exists()"
    path = fake_engine(crash, "os._exit(1)", score="searches")
    found = Engine(path, nodes=1).evaluate_in_blocks(positions[:8])
    assert np.abs(found.pawns * 100).round().tolist() == list(range(1, 9))


def test_a_broken_engine_stops_the_run(fake_engine, positions):
    with pytest.raises(ChessworthError, match=r"keeps failing.*status 1"):
        Engine(fake_engine(f"{TRIAL_POSITION!r} not in fen", "os._exit(1)"), nodes=1).evaluate(
            positions
        )


def test_a_program_that_is_no_engine_is_named(tmp_path):
    path = tmp_path / "program"
    path.write_text("#!/bin/sh\necho hello\n")
    path.chmod(0o755)
    with pytest.raises(ChessworthError, match="not a working UCI engine"):
        Engine(path, nodes=1)


def test_the_setting_chooses_stockfish(fake_engine, monkeypatch):
    path = fake_engine()
    monkeypatch.setenv("CHESSWORTH_STOCKFISH", str(path))
    assert find_stockfish() == path
    path.unlink()
    with pytest.raises(ChessworthError, match="CHESSWORTH_STOCKFISH"):
        find_stockfish()


def test_moves_come_best_first_for_the_mover(stockfish):
    board = chess.Board(MATES[1])
    values = move_values(board, Engine(nodes=1000))
    assert {value.uci for value in values} == {move.uci() for move in board.legal_moves}
    assert values[0].san == "Qg2#"
    assert [value.score for value in values] == sorted(value.score for value in values)
