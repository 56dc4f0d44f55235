"""Fuzz a reader with atheris: python fuzz/readers.py TARGET [-max_total_time=60]

The targets are pgn, fen, date, betza, sheet, positions, columns and binpack. Install atheris first.
A reader must give a sound result or a ChessworthError, and nothing else. To catch a kernel that
reads out of bounds, set NUMBA_BOUNDSCHECK=1 in a copy of the source with no compiled kernels.
"""

import contextlib
import inspect
import io
import sys
import tempfile
from pathlib import Path

import atheris
import chess
import numpy as np
import polars as pl

# Numba cannot compile instrumented code, so the kernels are imported first.
from chessworth.board.notation import from_boards, from_fens, parse_fen, to_board, to_move
from chessworth.board.rules import playable
from chessworth.compute.errors import ChessworthError
from chessworth.evaluators import sheets
from chessworth.games import text
from chessworth.labelled import layouts, reader, records, scale
from chessworth.labelled.binpack import decode
from chessworth.labelled.fens import fen_column, parse_moves, read_plain_fens

with atheris.instrument_imports(include=["chessworth"]):
    from chessworth.games.passages import passages
    from chessworth.games.strict import Game, read_passage
    from chessworth.games.tags import day_span
    from chessworth.studies.fairy.method.betza import parse_betza

SCRATCH = tempfile.TemporaryDirectory()
BUSY = "r3k2r/1P4P1/8/3pP3/8/2N1N3/8/R3K2R w KQkq d6"
CHAIN = (
    "9142001800140091ad2dc200e0eb00000000000000000000e4ac00c780010000"
    "000644ea13666a3970e0e5090e4101e6d8"
)
"""Seven plies from that position, in a binpack."""


def pgn(data: bytes) -> None:
    for block in passages(text.Text(io.BufferedReader(io.BytesIO(data)), "fuzz")):
        for index, (passage, line) in enumerate(zip(block.texts, block.lines, strict=True)):
            for game in read_passage(passage, line, block.ending(index)):
                assert line <= game.line <= line + passage.count("\n")
                if isinstance(game, Game):
                    assert playable(from_boards([game.start])).all()
                    assert max([*game.evals, *game.clocks], default=0) <= len(game.moves)
                    game.start.variation_san(game.moves)  # raises on an illegal move


def fen(data: bytes) -> None:
    board = parse_fen(data.decode(errors="replace"))
    positions = from_boards([board])
    assert playable(positions).all()
    assert to_board(positions[0]).epd() == board.epd()
    assert parse_fen(board.fen()).fen() == board.fen()


def date(data: bytes) -> None:
    if span := day_span(data.decode(errors="replace")):
        assert 0 < span[0] <= span[1] < 100_000_000


def betza(data: bytes) -> None:
    assert parse_betza(data.decode(errors="replace"))


def as_file(data: bytes) -> Path:
    (path := Path(SCRATCH.name, "fuzz")).write_bytes(data)
    return path


def sheet(data: bytes) -> None:
    for line, cells in sheets.read_sheet(as_file(data), ("piece", "value")):
        assert line > 1
        assert len(cells) == 2
        sheets.as_number(cells[1])


def positions(data: bytes) -> None:
    path = as_file(data)
    with contextlib.suppress(ChessworthError):
        fens, packed = reader.read_fens(path)
        assert np.array_equal(from_fens(fens), packed)
    view, unit = ("mover", "cp") if len(data) % 2 else (None, None)
    with contextlib.redirect_stderr(io.StringIO()):
        frame = reader.read_positions(path, view, unit)
    for row in frame.iter_rows(named=True):
        assert row["result"] in (None, 0, 0.5, 1)
        assert row["pawns"] is None or (row["mate"] is None and np.isfinite(row["pawns"]))
        assert not row["move"] or chess.Board(row["fen"]).parse_uci(row["move"])


def columns(data: bytes) -> None:
    """The compiled parsers of FENs and of moves, against python-chess."""
    texts = pl.Series([data.decode(errors="replace")])
    packed, clocks, is_read = read_plain_fens(texts)
    if is_read[0]:
        assert fen_column(packed, clocks).item() == chess.Board(texts.item()).fen()
        assert chess.Board(texts.item()).is_valid()
    if move := parse_moves(texts, from_fens([BUSY]))[0]:
        assert to_move(move) in chess.Board(BUSY).legal_moves


def binpack(data: bytes) -> None:
    block = decode(data)
    assert playable(block.positions).all()
    for position, move in zip(block.positions[:20], block.moves, strict=False):
        assert not move or to_move(move) in to_board(position).legal_moves


SEEDS = {
    pgn: [
        '[Result "1-0"]\n\n1. e4 {[%eval #3]} e5 (1... c5) 2. Nf3 $1 ; b\n1-0\n\n1. d4 *',
        '[FEN "r3k3/1P6/8/3pP3/8/8/8/4K2R w Kq d6 0 9"]\n9. exd6 e.p. Kd7 10. b7xa8D Ke6 0-0 ½',
        '[Variant "Standard"]\n[PlyCount "4"]\nTitle\n\ne2e4 ♞f6 2.nc3 d5',
        '[Result "0-0"]\n\n0. e4 N e5 {1. Nf3 {a} b} 1. Nf3 {[%clk 0:01:00]} D d6 ~ 0-0',
    ],
    fen: [
        chess.STARTING_FEN,
        '"r3k3/8/8/3pP3/8/8/8/4K2R_w_Kq_d6"',
        "4k3/8/8/8/8/8/1p6/4K2Q b",
        'k7/8/8/8/8/8/8/K7 w - - hmvc 3; id "a";',
        "lichess.org/editor/k7/8/8/8/8/8/8/K7_w",
    ],
    date: ["2019.06.??", "6/14/2019, 8:05:11 PM", "14 June 2019"],
    betza: ["WF", "mfWcfF", "NN", "R4B", "fsNbbR", "pR"],
    sheet: ['sep=;\nMine;\nPiece;Value\npawn;"−1,5"\n# a note\n', "value,piece\n1e3,rook"],
    positions: [
        f'FEN,Evaluation,Move\n{BUSY},+56,e1h1\n"{BUSY} 0 1",#-0,O-O\n',
        f"sep=;\n;fen;cp;mate;depth;result\n0;{BUSY};1,5;;20;1-0\n1;{BUSY};;-3;9;1/2-1/2",
        f"{BUSY} | 20 | 1.0\n{BUSY} | -3 | 0.5\n",
        f"{BUSY}\t7\t2\n{BUSY}\t-142\t0\n",
        f'{BUSY} bm bxa8=Q+; ce -32765; c9 "0-1"; hmvc 3; acd 9; dm 2;\n',
        f"{BUSY} 0 1 [0.5] 12\n{BUSY} 1-0\n",
        f"fen {BUSY} 0 1\nmove e5d6\nscore 32002\nply 3\nresult -1\ne\n",
        f'{{"fen":"{BUSY}","evals":[{{"pvs":[{{"cp":4,"mate":2,"line":"e1a1"}}],"depth":5}}]}}',
    ],
    columns: [BUSY, chess.STARTING_FEN, "bxa8=Q+", "O-O-O", "e1h1 a8a7", "Ncxd5"],
    binpack: [bytes.fromhex(CHAIN)],
}


def main() -> None:
    target = {function.__name__: function for function in SEEDS}[sys.argv[1]]
    for function in (target, parse_fen, chess.Board.set_fen, chess.Board.status):
        atheris.instrument_func(function)
    for module in (text, sheets, layouts, records, reader, scale):
        for _, function in inspect.getmembers(module, inspect.isfunction):
            if function.__module__ == module.__name__:
                atheris.instrument_func(function)

    def once(data: bytes) -> None:
        with contextlib.suppress(ChessworthError):
            target(data)

    with tempfile.TemporaryDirectory() as corpus:
        for index, seed in enumerate(SEEDS[target]):
            data = seed if isinstance(seed, bytes) else seed.encode()
            Path(corpus, str(index)).write_bytes(data)
            once(data)  # compile the kernels before any time limit applies
        atheris.Setup([sys.argv[0], corpus, "-timeout=5", *sys.argv[2:]], once)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
