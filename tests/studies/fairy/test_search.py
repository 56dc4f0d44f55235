import random

import chess
import numpy as np
import pytest

from chessworth.studies.fairy.method.betza import parse_betza
from chessworth.studies.fairy.method.games import (
    IMBALANCES,
    Conditions,
    imbalance_for,
    opening,
    play_round,
    swap_colours,
)
from chessworth.studies.fairy.method.pieces import piece
from chessworth.studies.fairy.method.rules import CAPTURE, NO_PIECE, WALK, rules_for
from chessworth.studies.fairy.method.search import (
    ENDINGS,
    MATE,
    in_check,
    list_moves,
    make,
    new_game,
    search,
    set_root,
    unmake,
)
from chessworth.studies.fairy.page.pictures import SYMBOLS

WORTH = dict(zip("PNBRQKX", [1, 3.25, 3.25, 5, 9.5, 0, 0], strict=True))


def placement(board):
    ranks = ("".join(SYMBOLS[code] for code in rank) for rank in np.reshape(board, (8, 8))[::-1])
    text = "/".join(ranks)
    for run in range(8, 0, -1):
        text = text.replace("." * run, str(run))
    return text


def game_from(text):
    ranks = ("".join("." * int(c) if c.isdigit() else c for c in rank) for rank in text.split("/"))
    return new_game(np.array([SYMBOLS.index(c) for c in "".join(list(ranks)[::-1])], np.uint8))


def uci(move):
    return chess.SQUARE_NAMES[move & 63] + chess.SQUARE_NAMES[move >> 6]


def legal_moves(rules, game):
    count = list_moves(rules, game, WALK, 0, list_moves(rules, game, CAPTURE, 0, 0))
    side, found = int(game["ply"] & 1), []
    for move in game["moves"][0, :count].tolist():
        make(game, move)
        found += [] if in_check(rules, game, side) else [move]
        unmake(game)
    return found


def orthodox(board, letter):
    text = placement(board).replace("X", letter).replace("x", letter.lower())
    return chess.Board(f"{text} w - - 0 1")


@pytest.mark.parametrize("letter", "NBRQ")
def test_random_games_have_python_chess_moves(letter):
    rules, rng = rules_for(parse_betza(letter), 3), random.Random(letter)
    for seed in range(3):
        array, _ = opening(imbalance_for(3), 3, np.random.default_rng(seed))
        array = swap_colours(array) if seed % 2 else array
        game, board = new_game(array), orthodox(array, letter)
        while board.ply() < 200 and (moves := legal_moves(rules, game)):
            expected = [m.uci()[:4] for m in board.legal_moves if m.promotion in (None, 5)]
            assert sorted(map(uci, moves)) == sorted(expected), board.fen()
            make(game, move := rng.choice(moves))
            board.push(board.find_move(move & 63, move >> 6))
        assert orthodox(game["board"], letter).board_fen() == board.board_fen()


def test_en_passant():
    game = game_from("4k3/8/8/8/3p4/8/4P3/4K3")
    make(game, chess.E2 + 64 * chess.E4)
    assert chess.D4 + 64 * chess.E3 in legal_moves(rules_for(parse_betza("N"), 3), game)
    make(game, chess.D4 + 64 * chess.E3)
    assert placement(game["board"]) == "4k3/8/8/8/8/4p3/8/4K3"


@pytest.mark.slow
@pytest.mark.parametrize(
    "notation",
    "BN CZ WAD NN WfF R4 mRcpR mBcpB gQ nN nAnD mNcB lhQ fmWfceF".split(),  # noqa: SIM905
)
def test_random_games_have_pyffish_moves(notation):
    pyffish = pytest.importorskip("pyffish")
    variant = "v" + notation.encode().hex()
    pyffish.load_variant_config(
        f"[{variant}:chess]\ncustomPiece1 = x:{notation}\npromotionPieceTypes = q\n"
    )
    rules, rng = rules_for(parse_betza(notation), 3), random.Random(0)
    for seed in range(2):
        array, _ = opening(imbalance_for(3), 3, np.random.default_rng(seed))
        array = swap_colours(array) if seed else array
        game, fen = new_game(array), f"{placement(array)} w - - 0 1"
        for _ in range(60):
            moves = legal_moves(rules, game)
            expected = {move[:4]: move for move in pyffish.legal_moves(variant, fen, [])}
            assert sorted(map(uci, moves)) == sorted(expected), fen
            if not moves:
                break
            make(game, move := rng.choice(moves))
            fen = pyffish.get_fen(variant, fen, [expected[uci(move)]])


@pytest.mark.parametrize(
    ("notation", "text", "depth", "best", "least"),
    [
        ("BN", "7k/8/6K1/8/4X3/8/8/8", 1, "e4f6", MATE - 1),
        ("R", "k7/8/2K5/8/8/8/8/1X6", 3, "c6c7", MATE - 3),
        ("C", "1q1k4/7p/8/8/8/8/1X5P/7K", 3, "b2c5", -100),  # a camel forks king and queen
        ("mRcpR", "q3k3/p6p/8/8/8/8/7P/X6K", 2, "a1a8", 100),
    ],
)
def test_the_search_finds_the_tactic(notation, text, depth, best, least):
    rules, game = rules_for(parse_betza(notation), 3), game_from(text)
    set_root(rules, game, 0)
    assert search(rules, game, depth, -MATE, MATE) >= least
    assert uci(int(game["killer"][0])) == best


def test_python_chess_agrees_with_how_games_end():
    games = play_round(Conditions(piece("x", "N"), 3.25, 2, 0), range(40))
    for game in games.iter_rows(named=True):
        board = orthodox(game["board"], "N")
        for move in game["moves"]:
            board.push(board.find_move(move & 63, move >> 6))
        white = game["score"] if game["white"] else 1 - game["score"]
        material = sum(
            WORTH[piece.symbol().upper()] * (1 if piece.color else -1)
            for piece in board.piece_map().values()
        )
        could_capture = any(board.generate_legal_captures())
        assert {
            "checkmate": board.is_checkmate() and white == (board.turn == chess.BLACK),
            "a lasting lead": material * (white - 0.5) > 0
            or (could_capture and white == board.turn),
            "stalemate": board.is_stalemate() and white == 0.5,
            "repetition": board.is_repetition() and white == 0.5,
            "fifty moves": board.is_fifty_moves() and white == 0.5,
        }[ENDINGS[game["ending"]]], board.fen()
    assert games["ending"].n_unique() >= 3
    assert games["moves"].n_unique() == 80


@pytest.mark.parametrize("imbalance", IMBALANCES, ids=str)
def test_an_array_holds_its_imbalance_and_odds(imbalance):
    for seed in range(20):
        array, odds = opening(imbalance, 3, np.random.default_rng(seed))
        pieces = [SYMBOLS[code] for code in array if code != NO_PIECE]
        lead = sum(WORTH[letter.upper()] * (1 if letter.isupper() else -1) for letter in pieces)
        assert lead == odds - imbalance.worth
        assert [pieces.count(letter) for letter in "XxKk"] == [imbalance.copies, 0, 1, 1]
        files = np.flatnonzero(array == SYMBOLS.index("X"))
        assert len(set(files % 2)) == imbalance.copies
