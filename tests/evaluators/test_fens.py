"""Long lists of FENs: the quick way agrees with the parser, and a wrong file is refused early."""

import json
import random

import chess
import numpy as np
import pytest

from chessworth.board.fen import parse_fen
from chessworth.board.notation import from_fens
from chessworth.compute.errors import ChessworthError
from chessworth.evaluators import fens as quick
from chessworth.evaluators.protocol import Evaluation
from chessworth.evaluators.sheets import read_fens
from chessworth.games import text
from chessworth.lab import evaluators, output


def test_many_fens_are_read_as_each_would_be(random_boards):
    texts = [b.fen(en_passant="fen") if row % 3 else b.epd() for row, b in enumerate(random_boards)]
    fens, positions = quick.parse_fens(texts)
    assert fens == [parse_fen(text).fen() for text in texts]
    assert np.array_equal(positions, from_fens(texts))
    assert len(quick._plain(texts)[0]) > 0.8 * len(texts)


def test_the_quick_way_accepts_nothing_that_the_parser_reads_otherwise(random_boards):
    rng, texts = random.Random(0), []
    for board in random_boards:
        letters = list(board.fen())
        for _ in range(rng.choice([1, 1, 2])):
            letters[rng.randrange(len(letters))] = rng.choice("pnbrqkPNBRQKBbQq0189/ -w")
        texts.append("".join(letters))
    rows, fens, positions = quick._plain(texts)
    assert 100 < len(rows) < len(texts) / 2
    assert fens == [parse_fen(texts[row]).fen() for row in rows]
    assert np.array_equal(positions, from_fens(fens))


def test_a_bad_line_among_many_is_named(tmp_path):
    (path := tmp_path / "a.epd").write_text(f"{chess.STARTING_FEN}\n" * 500 + "8/8/8/8/8/8/8/8 w -")
    with pytest.raises(ChessworthError, match=r"line 501: .* empty"):
        read_fens(path)


def test_epd_keeps_its_clocks():
    epd = '4k3/8/8/8/8/8/8/R3K3 w Q - bm Ra8+; hmvc 7; fmvn 30; c0 "fmvn 2; a/b";'
    assert parse_fen(epd).fen() == chess.Board.from_epd(epd)[0].fen()


@pytest.mark.parametrize("line", ['[Event "A game"]\n', "1,2,3\n", "x"])
@pytest.mark.parametrize("reader", [read_fens, evaluators.open_evaluator])
def test_a_wrong_file_is_refused_from_its_start(tmp_path, monkeypatch, line, reader):
    (path := tmp_path / "large.txt").write_text(line * (8_000_000 // len(line)))
    members, taken = text.members, []
    monkeypatch.setattr(text, "members", lambda path: members(path, taken.append))
    with pytest.raises(ChessworthError, match=r"large\.txt"):
        reader(path)
    assert 0 < sum(taken) < 2_000_000


def test_long_results_keep_their_order_and_print_like_short_ones(
    random_boards, monkeypatch, capsys
):
    class Pawns:
        name = "pawns"

        def evaluate(self, positions):
            return Evaluation.of_scores(np.bitwise_count(positions[:, 0]) / 16)

    monkeypatch.setattr(evaluators, "_STEP", 7)
    monkeypatch.setattr("chessworth.compute.progress.LOG_INTERVAL", 0)
    boards = random_boards[::100]
    values = evaluators.evaluate([board.fen() for board in boards], evaluator=Pawns())
    assert [value.score for value in values] == [board.pawns.bit_count() / 16 for board in boards]
    assert f"Evaluating: {len(boards)} of {len(boards)}" in capsys.readouterr().err
    printed = []
    for many in (1000, 1):
        monkeypatch.setattr(output, "MANY_ROWS", many)
        output.print_json(values)
        records = json.loads(capsys.readouterr().out)
        output.print_table(["FEN", "Score"], [[v.fen, str(v.score)] for v in values], title="All")
        printed.append((records, capsys.readouterr().out))
    assert printed[0] == printed[1]


@pytest.mark.parametrize(
    ("file", "advice"),
    [("weights.npz", "lacks its model.json"), ("a/model.json", "Name one"), ("a.txt", "Syzygy")],
)
def test_a_folder_that_is_no_evaluator_gets_fitting_advice(tmp_path, file, advice):
    (tmp_path / "a").mkdir()
    (tmp_path / file).touch()
    with pytest.raises(ChessworthError, match=advice):
        evaluators.open_evaluator(tmp_path)
