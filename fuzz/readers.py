"""Fuzz a reader with atheris: python fuzz/readers.py pgn|fen|date|betza [-max_total_time=60]

Install atheris first. A reader must give a sound result or a ChessworthError, and nothing else.
"""

import contextlib
import sys
import tempfile
from pathlib import Path

import atheris
import chess

# Numba cannot compile instrumented code, so the kernels are imported first.
from chessworth.board.notation import from_boards, parse_fen, to_board
from chessworth.board.rules import playable
from chessworth.compute.errors import ChessworthError

with atheris.instrument_imports(include=["chessworth"]):
    from chessworth.games.dates import day_span
    from chessworth.games.passages import passages
    from chessworth.games.strict import Game, read_passage
    from chessworth.games.text import decode
    from chessworth.studies.fairy.method.betza import parse_betza


def pgn(data: bytes) -> None:
    for block in passages(decode(iter([data]), "fuzz")):
        for text, line in zip(block.texts, block.lines, strict=True):
            for game in read_passage(text, line, block.ending):
                assert line <= game.line <= line + text.count("\n")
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
}


def main() -> None:
    target = {function.__name__: function for function in SEEDS}[sys.argv[1]]
    for function in (parse_fen, chess.Board.set_fen, chess.Board.status):
        atheris.instrument_func(function)

    def once(data: bytes) -> None:
        with contextlib.suppress(ChessworthError):
            target(data)

    with tempfile.TemporaryDirectory() as corpus:
        for index, seed in enumerate(SEEDS[target]):
            Path(corpus, str(index)).write_text(seed, encoding="utf-8")
            once(seed.encode())  # compile the kernels before any time limit applies
        atheris.Setup([sys.argv[0], corpus, "-timeout=5", *sys.argv[2:]], once)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
