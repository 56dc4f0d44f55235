import chess
import numpy as np
import pytest

from chessworth.board.notation import from_boards, parse_fen, to_board, to_fens
from chessworth.compute.errors import ChessworthError

FEN = "8/8/8/4k3/8/8/3PK3/8 w - - 0 1"


def test_fens_and_boards_round_trip(random_boards):
    positions = from_boards(random_boards)
    assert to_fens(positions) == [board.epd() + " 0 1" for board in random_boards]
    assert np.array_equal(from_boards(map(to_board, positions)), positions)


@pytest.mark.parametrize(
    "typed",
    [
        "8/8/8/4k3/8/8/3PK3/8 w",
        "8/8/8/4k3/8/8/3PK3/8 W - -",
        f'  "{FEN}"\r\n',
        f"“{FEN}”",
        f'[FEN "{FEN}"]',
        f"\ufeff{FEN}",
        FEN.replace(" ", "_"),
        FEN.replace(" ", " \u00a0"),
        FEN.replace("/", " / "),
        FEN.replace("-", "–"),
        FEN.replace("0 1", 'bm Ke3; id "a/b_c; hmvc 7";'),
        FEN.replace("0 1", "bm Ke3"),
        FEN.replace("0 1", "noop;"),
        FEN + " ;D1 7 ;D2 50",
        FEN + ' c9 "1-0";',
        "https://lichess.org/analysis/standard/" + FEN.replace(" ", "_"),
        "lichess.org/editor/" + FEN.replace(" ", "%20") + "?color=white",
        "<https://lichess.org/analysis/" + FEN.replace(" ", "_") + "#0>",
        "https://www.chess.com/analysis?fen=" + FEN.replace("/", "%2F").replace(" ", "+") + "&a=b",
    ],
)
def test_typed_fens(typed):
    assert parse_fen(typed).fen() == FEN


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ("", "not a FEN"),
        ("8/8/8/4k3/8/8/3PK3/8", "whose move"),
        ("8/8/8/4k3/8/8/3PK4/8 w", "malformed"),
        ("8/8/8/8/8/8/3PK3/8 w", "king is missing"),
        ("4k3/8/8/8/8/8/8/4K3 w K", "castling right"),
        ("4k3/8/8/8/8/8/8/4K2R w H", "standard chess"),
        ("4k3/8/8/8/8/8/8/4K3 w - e6", "en passant"),
        ("4k2R/8/8/8/8/8/8/4K3 w", "not to move is in check"),
        (FEN + "\nquit", "malformed"),
        (FEN * 200, "too long"),
        (FEN + " moves e2e3;", "malformed"),
        (f"{FEN}; {FEN}", "malformed"),
        ("https://lichess.org/AbCd1234", "holds no position"),
        ("https://lichess.org/analysis/atomic/" + FEN.replace(" ", "_"), "variant"),
    ],
)
def test_bad_fens_name_the_cause(typed, reason):
    with pytest.raises(ChessworthError, match=reason):
        parse_fen(typed)


def test_epd_keeps_its_clocks():
    epd = '4k3/8/8/8/8/8/8/R3K3 w Q - bm Ra8+; hmvc 7; fmvn 30; c0 "fmvn 2; a/b";'
    assert parse_fen(epd).fen() == chess.Board.from_epd(epd)[0].fen()
