import dataclasses
import json

import chess
import chess.engine
import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import chessworth
from chessworth.board.notation import from_fens
from chessworth.cli.main import build_app
from chessworth.compute.errors import ChessworthError
from chessworth.studies.coach.method.analysis import search_scores
from chessworth.studies.coach.method.review import follow_pieces
from chessworth.studies.coach.page.review import review_page
from chessworth.studies.coach.page.story import piece_changes


def test_the_blunder_that_allows_mate(stockfish, blunders):
    arguments = ["review", str(blunders), "--game", "2", "--nodes", "3000"]
    found = json.loads(CliRunner().invoke(build_app(), [*arguments, "--json"]).stdout)
    *_, blunder, mate = found["moves"]
    assert (blunder["ply"], blunder["san"], blunder["judgement"]) == (6, "Nf6", "blunder")
    assert (blunder["mate"], blunder["refutation"]) == (1, ["Qxf7#"])
    assert (mate["loss"], mate["judgement"], mate["mate"], mate["best"]) == (0, None, 0, "Qxf7#")
    assert found["accuracy"]["white"] > found["accuracy"]["black"]
    board = chess.Board()
    for move in found["moves"]:
        assert move["line"][0] == move["best"]
        line = board.copy()
        for san in move["line"]:
            line.push_san(san)
        board.push_san(move["san"])
    assert (
        "3...Nf6?? cut Black's winning chance" in CliRunner().invoke(build_app(), arguments).stdout
    )


def test_pieces_keep_their_size_in_a_lost_game(stockfish, write_games):
    """White is a queen down, where an engine's scores saturate."""
    fen = "r1bqkb1r/pppp1ppp/2n2n2/4p3/2B1P3/2N2N2/PPPP1PPP/R1B1K2R b KQkq - 0 4"
    found = chessworth.review(write_games(("4... Bc5 *", {"FEN": fen})), nodes=100)
    assert (found.accuracy["white"], found.removal_engine) == (None, "nnue")
    white = [piece for piece in found.pieces if piece.colour == "white"]
    for kind, low, high in [("pawn", 0.3, 1.5), ("knight", 1.5, 5), ("rook", 2.5, 7)]:
        assert low < np.median([piece.values[0] for piece in white if piece.piece == kind]) < high


def test_pieces_are_followed_through_castling_en_passant_and_promotion():
    board = chess.Board("r3k3/3p3P/8/4P3/8/8/8/4K2R b Kq - 0 1")
    boards = [board.copy()]
    for san in ["d5", "exd6", "O-O-O", "O-O", "Rxd6", "h8=Q+"]:
        board.push_san(san)
        boards.append(board.copy())
    assert {" ".join(map(chess.square_name, path)) for path in follow_pieces(boards)} == {
        "h1 h1 h1 h1 f1 f1 f1",
        "e5 e5 d6 d6 d6",
        "d7 d5",
        "h7 h7 h7 h7 h7 h7 h8",
        "a8 a8 a8 d8 d8 d6 d6",
    }


def test_bare_kings_have_a_page(stockfish, write_games, tmp_path):
    path = write_games(("1. Kb2 Kb7 *", {"FEN": "k7/8/8/8/8/8/8/K7 w - - 0 1"}))
    assert chessworth.review(path, out=tmp_path / "game.html", nodes=100).pieces == []
    assert "No single move lost" in (tmp_path / "game.html").read_text()


@pytest.mark.parametrize(
    ("game", "out", "message"),
    [(3, None, "no game 3"), (2, None, "has no moves"), (1, "games.pgn", "ending in .html")],
)
def test_bad_input(write_games, game, out, message):
    with pytest.raises(ChessworthError, match=message):
        chessworth.review(write_games(("1. e4 *", {}), ("*", {})), game, out=out)


def test_a_lasting_change_names_the_piece_as_its_chart_does(stockfish, write_games):
    moves = "1. Nc3 Nc6 2. e3 e6 3. d3 d6 4. a3 a6 5. b3 b6 6. g3 g6 7. h3 h6 8. f3 f6 *"
    found = chessworth.review(write_games((moves, {})), nodes=100)
    pieces = [
        dataclasses.replace(piece, trend=[3] * 8 + [1 if piece.start == "b8" else 3] * 9)
        for piece in found.pieces
    ]
    found = dataclasses.replace(found, pieces=pieces)
    ((_, sentence),) = piece_changes(found)
    assert "Black's knight from b8, now on c6, fell from 3.0 to 1.0" in sentence
    assert "<span>Knight from b8</span>" in review_page(found)


EVERGREEN = (
    "19... Qxf3 20. Rxe7+ Nxe7 21. Qxd7+ Kxd7 22. Bf5+ Ke8 23. Bd7+ Kf8 24. Bxe7# 1-0",
    {"FEN": "1r2k1r1/pbppnp1p/1bn2P2/7q/Q7/B1PB1N2/P4PPP/3RR1K1 b - - 0 19"},
)
OPERA = (
    "15. Bxd7+ Nxd7 16. Qb8+ Nxb8 17. Rd8# 1-0",
    {"FEN": "4kb1r/p2r1ppp/4qn2/1B2p1B1/4P3/1Q6/PPP2PPP/2KR4 w k - 0 15"},
)


def test_a_blunder_that_the_search_itself_would_play_is_found(stockfish, write_games):
    found = chessworth.review(write_games(EVERGREEN))
    assert (found.moves[0].judgement, found.moves[0].best != "Qxf3") == ("blunder", True)
    chances = np.array([found.chance, *(move.chance for move in found.moves)])
    gains = np.diff(chances) * [1 if move.colour == "white" else -1 for move in found.moves]
    assert gains.max() < 10


@pytest.mark.parametrize("nodes", [100, 1000])
def test_no_mate_is_announced_that_another_defence_avoids(stockfish, write_games, nodes):
    found = chessworth.review(write_games(OPERA), nodes=nodes)
    assert found.moves[0].mate is None
    assert [move.mate for move in found.moves[2:]] == [1, 1, 0]


def test_a_short_mate_that_is_false_is_not_believed():
    class Boaster:
        name = "boaster"

        def evaluate(self, positions):
            found = chessworth.Evaluation.of_pawns(np.full(len(positions), 19.0))
            return dataclasses.replace(found, mate=np.full(len(positions), 2.0))

    scores = search_scores(Boaster(), from_fens([OPERA[1]["FEN"], "k7/8/2K5/8/8/8/8/7R w"]))
    assert scores.pawns.tolist() == [10, np.inf]


REPEATS = "1. Qd1 Ke6 2. Qd2 Ke5 3. Qd1 Ke6 4. Qd2 Ke5"
QUEEN_UP = "8/8/8/4k3/8/8/3QK3/8 w - - 0 1"


@pytest.mark.parametrize(
    ("moves", "fen", "ply", "ending"),
    [
        (REPEATS, QUEEN_UP, 7, "threefold repetition"),
        (f"{REPEATS} 5. Qd1 Ke6 6. Qd2 Ke5", QUEEN_UP, 11, "threefold repetition"),
        ("99. Re1+ Kd6 100. Re2", "8/8/4k3/8/3K4/8/P7/6R1 w - - 97 99", 3, "the fifty-move rule"),
        ("1. Qg6", "7k/8/5K2/8/8/8/8/6Q1 w - - 0 1", 1, "stalemate"),
    ],
)
def test_drawing_a_won_game_is_a_blunder(stockfish, write_games, tmp_path, moves, fen, ply, ending):
    path = write_games((f"{moves} 1/2-1/2", {"FEN": fen}))
    found = chessworth.review(path, nodes=3000, out=tmp_path / "game.html")
    assert [move.ply for move in found.moves if move.judgement == "blunder"] == [ply]
    assert (found.moves[-1].chance, found.moves[-1].ending) == (50, ending)
    assert ending in (tmp_path / "game.html").read_text()


def test_a_draw_that_nobody_claimed_is_no_fault(stockfish, write_games):
    path = write_games((f"{REPEATS} 5. Qd3 Ke6 *", {"FEN": QUEEN_UP}))
    assert max(move.loss for move in chessworth.review(path, nodes=3000).moves) < 10


def test_the_coach_too_sees_a_won_game_repeated_to_a_draw(stockfish, write_games, tmp_path):
    path = write_games((f"{REPEATS} 1/2-1/2", {"FEN": QUEEN_UP}))
    chessworth.coach(path, "Anna", tmp_path / "out", nodes=3000)
    moves = pl.read_csv(tmp_path / "out/moves.csv")
    assert moves.filter(judgement="blunder").select("ply", "mine").rows() == [(7, True)]
