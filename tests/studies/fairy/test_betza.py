import re

import chess
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chessworth.board.notation import from_boards
from chessworth.compute.errors import ChessworthError
from chessworth.studies.fairy.method.betza import caveats, parse_betza
from chessworth.studies.fairy.method.pieces import BUILT_IN, piece
from chessworth.studies.fairy.method.reach import for_colour, reach


def from_d4(notation, blockers="", field="attacks"):
    """Where a white piece on d4 goes, with pawns on `blockers`."""
    board = chess.Board.empty()
    for name in blockers.split():
        board.set_piece_at(chess.parse_square(name), chess.Piece.from_symbol("p"))
    found = reach(parse_betza(notation), for_colour(from_boards([board]), white=True))
    squares = chess.SquareSet(int(getattr(found, field)[63 - chess.D4, 0]))
    return " ".join(sorted(chess.square_name(63 - square) for square in squares))


@pytest.mark.parametrize("white", [False, True])
@pytest.mark.parametrize(
    ("letter", "notation"),
    [*zip("PNBRQK", ["fmWfcF", "N", "FF", "W0", "RB", "WF"], strict=True), ("Q", "Q"), ("K", "K")],
)
def test_orthodox_pieces_attack_as_in_python_chess(random_boards, letter, notation, white):
    boards = random_boards[::60]
    attacks = reach(parse_betza(notation), for_colour(from_boards(boards), white)).attacks
    placed = chess.Piece.from_symbol(letter if white else letter.lower())
    for index, board in enumerate(boards):
        for square in chess.SQUARES:
            trial = board.copy(stack=False)
            trial.set_piece_at(square, placed)
            found = chess.SquareSet(int(attacks[square ^ 63 * white, index]))
            assert {to ^ 63 * white for to in found} == set(trial.attacks(square))


@pytest.mark.parametrize(
    ("notation", "blockers", "squares"),
    [
        ("D", "d5", "b4 d2 d6 f4"),
        ("fC", "", "c7 e7"),
        ("fhZ", "", "a6 b7 f7 g6"),
        ("fN", "", "c6 e6"),
        ("ffbsN", "", "b3 c6 e6 f3"),
        ("vN", "", "c2 c6 e2 e6"),
        ("lvN", "", "c2 c6"),
        ("flN", "", "b5"),
        ("lfN", "", "c6"),
        ("fhK", "", "c4 c5 d5 e4 e5"),
        ("fhW", "", "d5"),
        ("hrN", "", "b5 c2 e6 f3"),
        ("frF", "", "e5"),
        ("fsW", "", "c4 d5 e4"),
        ("WfF", "", "c4 c5 d3 d5 e4 e5"),
        ("R2", "d5", "b4 c4 d2 d3 d5 e4 f4"),
        ("fNN", "c6", "c6 e6 f8"),
        ("nN", "d5 e4 c3", "b3 b5 c2 e2"),
        ("nA", "e5 c3", "b6 f2"),
        ("fnH", "d6", ""),
        ("fnDD", "d7", "d6"),
        ("mRcpR", "d5 d7 b4", "a4 d6 d7"),
        ("gQ", "d6 e5 f6 a4", "d7 f6"),
    ],
)
def test_attacks(notation, blockers, squares):
    assert from_d4(notation, blockers) == squares


@pytest.mark.parametrize(
    ("notation", "same_as", "caveat"),
    [
        ("lhQ", "lvRlB", None),
        ("bhQ", "bsRbB", None),
        ("fmWfceF", "fmWfcF", "en passant"),
        ("fmWfceFifmnD", "fmWfcF", "first moves"),
        ("fsK", "fsWfF", "read as fsWfsF"),
    ],
)
def test_other_spellings(notation, same_as, caveat):
    assert parse_betza(notation) == parse_betza(same_as)
    assert [caveat in text for text in caveats(notation)] == [True] * bool(caveat)


@pytest.mark.slow
def test_directions_agree_with_pyffish():
    pyffish = pytest.importorskip("pyffish")
    singles, halves = list("fblrvs"), ["fh", "bh", "lh", "rh"]
    pairs = [a + b for a in "fb" for b in "lrs"] + [a + b for a in "lr" for b in "fbv"]
    notations = [
        *(way + atom for way in singles + halves for atom in "WFDNACZRBKQ"),
        *(way + atom for way in pairs for atom in "WFNC"),
        *(way + atom for way in ("hl", "hr", "ffbs") for atom in "NCZ"),
    ]
    fen = "8/8/8/8/3X4/8/8/1x6 w - - 0 1"
    pyffish.load_variant_config(
        "".join(
            f"[d{index}:chess]\ncustomPiece1 = x:{notation}\nking = -\ncastling = false\n"
            for index, notation in enumerate(notations)
        )
    )
    for index, notation in enumerate(notations):
        squares = sorted(move[2:] for move in pyffish.legal_moves(f"d{index}", fen, []))
        assert from_d4(notation) == " ".join(squares), notation


def test_move_only_and_capture_only():
    assert from_d4("fmWfcF", field="walks") == "d5"
    assert from_d4("fmWfcF") == "c5 e5"
    assert from_d4("fmRfcpR", "d7", "walks") == "d5 d6 d7"


@pytest.mark.parametrize(
    ("notation", "letter"),
    [
        ("zB", "z"),
        ("ifmnD", "i"),
        ("BX", "X"),
        ("t[FR]", "t"),
        ("B N", " "),
        ("R٣", "٣"),
        ("Nf", "f"),
        ("2R", "2"),
        ("pN", "p"),
        ("nC", "n"),
        ("pgR", "g"),
        ("hN", "h"),
        ("hrF", "h"),
        ("feF", "e"),
        ("QQ", "Q"),
    ],
)
def test_refusals_name_the_letter(notation, letter):
    with pytest.raises(ChessworthError, match=f": {re.escape(repr(letter))}"):
        parse_betza(notation)


@pytest.mark.parametrize("notation", ["", "  ", "R" + "9" * 5000])
def test_length_is_bounded(notation):
    with pytest.raises(ChessworthError, match="1 to 100 characters"):
        parse_betza(notation)


@given(st.text("WFNDACRBQKmceinpgfblrvsh027", max_size=6) | st.text())
def test_any_text_is_a_piece_or_a_clear_error(text):
    try:
        rays = parse_betza(text)
    except ChessworthError:
        return
    assert rays
    assert all(1 <= ray.reach <= 7 and (ray.moves or ray.captures) for ray in rays)


def test_names():
    assert [name for name in BUILT_IN if piece(name).promotes] == ["pawn"]
    assert piece("Dragon King").rays == parse_betza("FWW")
    assert piece("Commoner").rays == piece("man").rays == parse_betza("WF")
    with pytest.raises(ChessworthError, match="NAME=BETZA"):
        piece("unicorn")
    with pytest.raises(ChessworthError, match="printable"):
        piece("\x1b[31m", "N")
