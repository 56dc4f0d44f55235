import json

import chess
import chess.engine
import pytest
from typer.testing import CliRunner

import chessworth
from chessworth.cli.main import build_app
from chessworth.compute.errors import ChessworthError
from chessworth.studies.coach.method.pieces import follow_pieces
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


def test_a_value_is_what_stockfish_loses_without_the_piece(stockfish, write_games):
    fen = "r1bqkb1r/pppp1ppp/2n2n2/4p3/2B1P3/2N2N2/PPPP1PPP/R1BQK2R b KQkq - 0 4"
    found = chessworth.review(write_games(("4... Bc5 *", {"FEN": fen})), nodes=10_000)
    assert found.accuracy["white"] is None
    with chess.engine.SimpleEngine.popen_uci(str(stockfish)) as engine:
        engine.configure(
            {"Hash": 1} | ({"Use NNUE": False} if "Use NNUE" in engine.options else {})
        )

        def pawns(board):
            score = engine.analyse(board, chess.engine.Limit(nodes=1000), game=object())["score"]
            return score.black().score() / 100

        without = chess.Board(fen)
        without.remove_piece_at(chess.F6)
        expected = pawns(chess.Board(fen)) - pawns(without)
    (knight,) = (piece for piece in found.pieces if piece.start == "f6")
    assert knight.values[0] == pytest.approx(expected, abs=0.5)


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
    [(3, None, "no game 3"), (2, None, "has no moves"), (1, "games.pgn", "End the name in .html")],
)
def test_bad_input(write_games, game, out, message):
    with pytest.raises(ChessworthError, match=message):
        chessworth.review(write_games(("1. e4 *", {}), ("*", {})), game, out=out)


def test_fischers_trapped_bishop_is_seen_to_go_bad(stockfish, write_games):
    moves = (
        "25. Na5 Nd6 26. Kd3 Bd8 27. Nc4 Bc7 28. Nxd6 Bxd6 29. b5 Bxh2 30. g3 h5 31. Ke2 h4 "
        "32. Kf3 Ke7 33. Kg2 hxg3 34. fxg3 Bxg3 35. Kxg3 *"
    )
    path = write_games((moves, {"FEN": "5k2/pp2b1pp/4pp2/8/1P2n3/PN2P3/4KPPP/2B5 w - - 0 25"}))
    ((_, sentence),) = piece_changes(chessworth.review(path, nodes=10_000))
    assert "Black's bishop on h2 fell" in sentence
