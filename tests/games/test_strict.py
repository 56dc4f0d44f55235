import chess
import pytest

from chessworth.games.passages import MAX_COMMENT, MAX_GAME, MAX_NESTING, MAX_PLIES, Rejection
from chessworth.games.strict import read_passage
from chessworth.games.text import MAX_LINE

HEAD = '[Event "Club"]\n[White "A"]\n[Black "B"]\n\n'
NEXT = '\n\n[Event "Next"]\n[White "C"]\n\n1. d4 {fine} d5 0-1\n'
PAWN = '[FEN "4k3/1P6/8/8/8/8/8/4K3 w - - 0 40"]\n\n'
OPENING = "e2e4 e7e5 g1f3 b8c6"


def outcomes(text):
    return [
        game.reason if isinstance(game, Rejection) else " ".join(move.uci() for move in game.moves)
        for game in read_passage(text)
    ]


@pytest.mark.parametrize(
    "moves",
    [
        "1 e4 e5 2 Nf3 Nc6 1:0",
        "e4 e5 Nf3 Nc6",
        "1. e4, e5, 2. Nf3, Nc6 ½–½",
        "1. e4 1. ... e5 2. Nf3!? += 2… Nc6N ± 1 - 0",
        "1.\xa0e2–e4 e7–e5 2. Ng1f3 b8-c6 0.5-0.5.",
        "1. ♙e4 ♟e5 2. ♘f3 ♞\ufe0ec6 *",
        "1. e4 e5 2. Cf3 Cc6 *",
        "1. e4 (1. d4 -- 2. c4 1-0) e5 2. Nf3 {a { b} Nc6 *",
        "1. e4 e5 ; 2. d4 {\n% 2. c4\n2. Nf3 Nc6 1-0 1-0 {White won} on time",
        "1. e4 e5 7. Nf3 2... Nc6 *",
        "1.e4 N e5 D 2.Nf3 ~ --+ Nc6 ~= N D <=> *",
        "0. e4 e5 1. Nf3 Nc6 *",
        "1. e4 {Next is 1... e5 {as ever} 1... e5 2. Nf3 Nc6 *",
        "1. e4 {a {b} c} e5 2. Nf3 Nc6 {aims at e5 {sic} *",
        "1. e4 e5 2. Nf3 Nc6 0-0",
        "1. e4 e5 2. Nf3 Nc6 ½-0 {forfeit}",
    ],
)
def test_other_spellings_give_the_same_moves(moves):
    assert outcomes(HEAD + moves) == [OPENING]


@pytest.mark.parametrize("move", ["b8=N", "b8N", "b8/N", "b7b8n", "b7-b8=♘", "b8=n", "b8=S"])
def test_promotions(move):
    assert outcomes(f"{PAWN}40. {move} Ke7 41. {'Sc6' if 'S' in move else 'Nc6'}+ *") == [
        "b7b8n e8e7 b8c6"
    ]


@pytest.mark.parametrize("move", ["O-O", "0-0", "o-o", "OO", "O–O+", "e1g1", "e1h1", "Ke1-g1"])
def test_castling(move):
    assert outcomes(f'[FEN "4k3/8/8/8/8/8/8/4K2R w K"]\n1. {move} *') == ["e1g1"]


READY = "1. e4 e5 2. Nf3 Nf6 3. Bc4 Bc5 "


@pytest.mark.parametrize(
    ("tag", "end", "castled"),
    [
        ("0-0", "0-0", 0),
        ("0-0", "4. 0-0 0-0", 1),
        ("0-0", "4. 0-0 0-0 0-0", 2),
        ("0-0", "4. 0-0", 1),
        ("0-0", "4. O-O O-O", 2),
        ("*", "4. O-O 0-0", 1),
        ("*", "4. 0-0 0-0", 2),
        ("1-0", "4. 0-0 0-0", 2),
    ],
)
def test_a_double_forfeit_is_not_castling(tag, end, castled):
    (game,) = read_passage(f'[Result "{tag}"]\n\n{READY}{end}')
    assert len(game.moves) == 6 + castled


def test_an_odds_game_loses_the_right_to_castle_with_its_rook():
    fen = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/1NBQKBNR w {} - 0 1"
    (game,) = read_passage(f'[Variant "Odds Chess"]\n[FEN "{fen.format("KQkq")}"]\n1. e4 *')
    assert game.start.fen() == fen.format("Kkq")


@pytest.mark.parametrize(
    ("variant", "fen"),
    [
        ("", "4k3/pppp4/8/8/8/8/4PPPP/2R1K3 w Q - 0 1"),
        ("", "4k2r/pppp4/8/8/8/8/4PPPP/2K1R3 w Kk - 0 1"),
        ("From Position", "bnrbkrqn/pppppppp/8/8/8/8/PPPPPPPP/BNRBKRQN w KQkq - 0 1"),
    ],
)
def test_an_odd_castling_right_that_is_never_used_is_dropped(variant, fen):
    (game,) = read_passage(f'[Variant "{variant}"]\n[FEN "{fen}"]\n1. e4 d5 *')
    assert game.start == chess.Board(chess.Board(fen).fen())


REFUSED = [
    ('[FEN "4k3/pppp4/8/8/8/8/4PPPP/1R2K3 w Q - 0 1"]\n1. O-O-O *', "Chess960"),
    ('[FEN "4k3/pppp4/8/8/8/8/4PPPP/1R2K3 w B - 0 1"]\n1. e4 *', "Chess960"),
    (HEAD + "1. e4 N f6 2. d4 *", "'N f6' may be one move"),
    (HEAD + "1. e4 {open e5 2. Nf3 Nc6 {shut} 3. d4 1-0", "is illegal"),
    ('[Variant "Odds Chess"]\n\n1. e4 *', "variant 'Odds Chess'"),
    (HEAD + "1. e4 e5 2. N f3 Nc6 *", "'N' is not a move"),
    (HEAD + "1. e4 e5 2. ¤f3 Nc6 *", "is not a move"),
    (HEAD + "1. e4 e5 2. Xf3 Xc6 *", "not English"),
    (HEAD + "1. e4 e5 2. Sf3 Nc6 *", "mixes languages"),
    (HEAD + "1. e4 e5 2. Pf3 Pc6 *", "more than one language"),
    (HEAD + "1. e4 e5 2. Nxf3 *", "is illegal"),
    (HEAD + "1. d4 d5 2. Nf3 Nf6 3. Nd2 *", "3. 'Nd2' is ambiguous"),
    (HEAD + "1. d4 e6 2. nc3 bb4 3. bd2 bxc3 4. bxc3 *", "4. 'bxc3' is ambiguous"),
    (HEAD + "1. e4 -- 2. d4 *", "1... '--' is a null move"),
    (HEAD + "1. e4 d5 2. exd5 Qxd5 3. P@e4 *", "crazyhouse"),
    (HEAD + "1. e4 e5 3. Bc4 Bc5 1-0", "missing or repeated before move number 3"),
    (HEAD + "12. Nf3 Nf6 1-0", "start at number 12"),
    (HEAD + "1. e4 e5 2.", "cut short"),
    ('[PlyCount "40"]\n1. e4 e5', "2 plies of the 40"),
    (HEAD + "1. e4 e5 * 2. Nf3 Nc6 1-0", "moves follow the result"),
    (HEAD + "1. e4 e5 1-0\n2. Nf3 Nc6 1-0", "moves follow the result"),
    (HEAD + "1. e4 {open e5 2. Nf3 Nc6 {shut} 1-0", "unclosed comment"),
    (HEAD + "1. e4 e5 {open 2. Nf3 Nc6 1-0", "unclosed comment"),
    (HEAD + "1. e4 e5 (1... c5 2. Nf3 Nc6 1-0", "unclosed variation"),
    (HEAD + "1. e4 e5 ) 2. Nf3 1-0", "closes no variation"),
    ('[Result "0-1"]\n\n1. e4 e5 1-0', "Result tag is 0-1"),
    ('[Event "a"]\n[Round 3]\n[White "b"]\n\n1. e4 *', "malformed"),
    ('[Event "a\nb"]\n[White "b"]\n\n1. e4 *', "malformed"),
    (HEAD, "no moves"),
    (PAWN + "40. b8 *", "is illegal"),
    ('[variant "Three-check"]\n\n1. e4 *', "variant 'Three-check'"),
    ('[Variant "Atomic"]\n; so it says\n\n[White "b"]\n\n1. e4 *', "variant 'Atomic'"),
    ('[Variant "Chess960"]\n\n1. e4 *', "Chess960"),
    ('[FEN "bnrbkrqn/pppppppp/8/8/8/8/PPPPPPPP/BNRBKRQN w KQkq - 0 1"]\n1. e4 *', "Chess960"),
    ('[FEN "8/8/8/8/8/8/4P3/4K3 w - - 0 1"]\n\n1. e4 *', "a king is missing"),
    ('[SetUp "1"]\n\n1. e4 *', "FEN"),
]
TOO_MUCH = {
    "plies": HEAD + "Nf3 Nf6 Ng1 Ng8\n" * (MAX_PLIES // 4 + 1) + "*",
    "comment": HEAD + "1. e4 {" + "x" * (MAX_COMMENT + 1) + "} *",
    "nested": HEAD + "1. e4 " + "(" * (MAX_NESTING + 1) + ")" * (MAX_NESTING + 1) + " *",
    "line": HEAD + "1. e4" + " " * MAX_LINE + "*",
    "game is longer": HEAD + "1. e4" + (" " * 999 + "\n") * (MAX_GAME // 1000) + "*",
}


def test_each_fault_is_named_and_spares_the_next_game(read):
    faults = [*REFUSED, *((text, reason) for reason, text in TOO_MUCH.items())]
    result = read("\n".join(text + NEXT for text, _ in faults))
    assert result.moves == ["d2d4 d7d5"] * len(faults)
    for (_, expected), reason in zip(faults, result.rejected["reason"], strict=True):
        assert expected in reason


def test_the_limits_themselves_are_allowed(read):
    nested = "1. e4 " + "(" * MAX_NESTING + ")" * MAX_NESTING + "{" + "x" * MAX_COMMENT + "} *"
    longest = " ".join(f"{n}. Nf3 Nf6 {n + 1}. Ng1 Ng8" for n in range(1, MAX_PLIES // 2, 2)) + " *"
    assert read(f"{HEAD}{nested}\n\n{HEAD}{longest}").games["plies"].to_list() == [1, MAX_PLIES]


def test_a_rejection_gives_the_line_of_the_fault():
    (rejection,) = read_passage(HEAD + "1. e4 {a\nb} e5\n2. Ke3 *", line=100)
    assert rejection == Rejection(106, "move 2. 'Ke3' is illegal")


def test_games_without_tags_or_results_are_told_apart():
    text = "Winter league\n1. Round one\n\n1. e4 e5\n\n1. d4 d5 *\nGame 3: 1. c4 c5 1-0 1. g3 0-1"
    assert outcomes(text) == ["e2e4 e7e5", "d2d4 d7d5", "c2c4 c7c5", "g2g3"]


def test_a_game_that_lost_its_head_does_not_harm_the_one_before():
    assert outcomes("1. e4 e5 1-0\n\n23. Nf3 Nc6 0-1") == [
        "e2e4 e7e5",
        "the moves start at number 23, with no FEN tag",
    ]


def test_tags_keep_quotes_brackets_and_backslashes():
    (game,) = read_passage('[White "J \\"Kid\\" [x]"] [Black "a "b" c"]\n[Site "C:\\"]\n1. e4 *')
    assert next(read_passage('[White "a\\"] {b}"]\n1. e4 *')).tags == {"white": 'a"] {b}'}
    assert game.tags == {"white": 'J "Kid" [x]', "black": 'a "b" c', "site": "C:\\"}
