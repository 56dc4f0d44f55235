import json
import subprocess
import sys

import chess
import numpy as np
import pytest
from typer.testing import CliRunner

from chessworth import ChessworthError, worth
from chessworth.board.notation import from_fens
from chessworth.cli.main import build_app
from chessworth.search.shipped.named import FOLDER
from chessworth.search.table import MATERIAL
from chessworth.search.worth import piece_values

OUTPOST = "r2q1rk1/pp2bppp/3p4/3Np3/4P3/3Q4/PPP2PPP/R4RK1 w - - 0 15"
HANGING_QUEEN = "rnb1kbnr/pppp1ppp/8/4p3/4P2q/5N2/PPPP1PPP/RNBQKB1R w KQkq - 2 3"


def by_square(found):
    return {piece.square: piece for piece in found.pieces}


def material_values(fen):
    found = piece_values(MATERIAL, from_fens([fen]))
    values = zip(chess.SQUARE_NAMES, found.settled[0], strict=True)
    return found.evaluation.pawns[0], {at: value for at, value in values if not np.isnan(value)}


@pytest.mark.parametrize(
    ("fen", "pawns", "values"),
    [
        # The queen hangs, so it is worth nothing, and the pawn that takes it is worth both.
        ("4k3/p7/8/3q4/4P3/8/8/4K3 w", 0, {"e4": 10, "d5": 0, "a7": 1}),
        # A fork with check wins the rook, which without the knight would take on a7.
        ("4k3/p7/8/8/8/8/2n4P/R3K3 w", -3, {"a1": 0, "h2": 1, "c2": 9, "a7": 1}),
        # The knight shields its king, so there is no position without it.
        ("4k3/1p6/2n5/8/B7/8/7P/4K3 w", 0, {"a4": 3, "h2": 1, "c6": 3, "b7": 4}),
        # The same, but a pawn wins it.
        ("4k3/1p6/2n5/3P4/B7/8/7P/4K3 w", 4, {"c6": 0}),
    ],
)
def test_values_by_material_alone_are_those_worked_out_by_hand(fen, pawns, values):
    found, by_name = material_values(fen)
    assert found == pytest.approx(pawns)
    assert {at: by_name[at] for at in values} == pytest.approx(values)


def test_a_mate_leaves_every_piece_a_plain_value():
    pawns, values = material_values("3r2k1/5ppp/8/8/8/8/5PPP/3R2K1 w")
    assert pawns > 10
    assert len(values) == 8
    assert max(values.values()) <= 6


def test_the_shipped_net_has_the_usual_scale_and_is_small():
    found = worth(chess.STARTING_FEN)
    assert abs(found.pawns) < 0.6
    assert len(found.pieces) == 30
    means = [np.mean([p.value for p in found.pieces if p.piece.upper() == kind]) for kind in "PNRQ"]
    assert 0.6 < means[0] < 1.4
    assert means == sorted(means)
    assert 2.3 < means[1] < 5
    in_table = sum(piece.table_value for piece in found.pieces)
    assert sum(piece.value for piece in found.pieces) == pytest.approx(in_table, rel=0.12)
    assert (FOLDER / "nnue.npz").stat().st_size < 10**6


def test_a_hanging_queen_is_worth_nothing_and_the_colours_do_not_matter():
    found = worth(HANGING_QUEEN)
    queen = by_square(found)["h4"]
    assert found.pawns > 5
    assert abs(queen.value) < 1.5
    assert queen.table_value > 7
    assert queen.tactical

    mirrored = worth(chess.Board(HANGING_QUEEN).mirror().fen())
    assert mirrored.pawns == -found.pawns
    assert by_square(mirrored)["h5"].value == queen.value
    assert by_square(mirrored)["h5"].table_value == queen.table_value


def test_a_knight_is_worth_more_where_no_pawn_can_chase_it():
    chaseable = OUTPOST.replace("pp2bppp", "p1p1bppp")
    assert by_square(worth(OUTPOST))["d5"].value > by_square(worth(chaseable))["d5"].value


def test_the_command_prints_json_and_draws_a_page(tmp_path):
    out = tmp_path / "worth.html"
    result = CliRunner().invoke(build_app(), ["worth", OUTPOST, "--json", "--out", str(out)])
    found = json.loads(result.stdout)
    knight = next(piece for piece in found["pieces"] if piece["square"] == "d5")
    assert knight.keys() >= {"square", "piece", "value", "table_value"}
    assert knight["piece"] == "N"
    assert f"knight on d5: {knight['value']:.2f} here" in out.read_text()
    assert "knight on d5" in CliRunner().invoke(build_app(), ["worth", OUTPOST]).stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"fen": "7k/6Q1/6K1/8/8/8/8/8 b"}, "checkmate"),
        ({"fen": OUTPOST, "model": "stockfish"}, "no saved model"),
        ({"fen": OUTPOST, "out": "worth.png"}, "ending in"),
    ],
)
def test_bad_input_is_named(arguments, cause):
    with pytest.raises(ChessworthError, match=cause):
        worth(**arguments)


@pytest.mark.slow
def test_it_needs_no_torch():
    code = f"import sys, chessworth; chessworth.worth({OUTPOST!r}); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
