import json
from itertools import pairwise
from xml.etree import ElementTree

import chess
import numpy as np
import pytest
from typer.testing import CliRunner

from chessworth import ChessworthError, Evaluation, place
from chessworth.board.notation import to_board
from chessworth.cli.main import build_app
from chessworth.studies.placement.page import summary, table
from tests.evaluators.conftest import SYZYGY

OUTPOST = "r2q1rk1/pp2bppp/3p4/4p3/4P3/1N1Q4/PPP2PPP/R4RK1 w - - 0 15"


class Advanced:
    """Every piece but a king is worth 3 pawns, and a tenth more for each rank that it has gone."""

    name = "<b>advanced</b>"

    def evaluate(self, positions):
        boards = list(map(to_board, positions))
        assert all(board.is_valid() for board in boards)
        return Evaluation.of_pawns(np.array([self.pawns(board) for board in boards]))

    def pawns(self, board):
        return sum(
            3 + at // 8 / 10 if piece.color else -3 - (7 - at // 8) / 10
            for at, piece in board.piece_map(mask=~board.kings).items()
        )


def squares(fen, square, evaluator=None):
    found = place(fen, square, evaluator=evaluator or Advanced())
    return {each.square: each for each in found.squares}


@pytest.mark.parametrize(("colour", "home", "far"), [(True, "b3", "d5"), (False, "b6", "d4")])
def test_values_are_for_the_owner_and_the_best_come_first(colour, home, far):
    fen = OUTPOST if colour else chess.Board(OUTPOST).mirror().fen()
    found = place(fen, home, evaluator=Advanced())
    gains = {each.square: each.gain for each in found.squares}
    assert (found.value, gains[home], gains[far]) == (3.2, 0, 0.2)
    assert squares(fen, home)[far].value == 3.4
    assert list(gains.values()) == sorted(gains.values(), reverse=True)
    assert len(gains) == 64 - len(chess.Board(fen).piece_map()) + 1


def test_a_fork_that_the_opponent_has_time_to_meet_gains_nothing():
    class Tempo(Advanced):
        def pawns(self, board):
            forks = board.turn == chess.WHITE and board.piece_at(chess.C6) is not None
            return super().pawns(board) + 9 * forks

    assert squares(OUTPOST, "b3", Tempo())["c6"].gain == 0.3


def test_routes_are_legal_and_none_is_shorter(random_boards):
    """Against python-chess's attacks, spread a move at a time over the empty squares."""
    for board in random_boards[30::150]:
        officers = chess.SquareSet(board.occupied & ~board.pawns & ~board.kings)
        for home in list(officers)[:2]:
            bare, moves, edge = board.copy(), {home: 0}, {home}
            piece = bare.remove_piece_at(home)

            def reach(start, bare=bare, piece=piece):
                there = bare.copy(stack=False)
                there.set_piece_at(start, piece)
                return set(there.attacks(start) & ~there.occupied)

            while edge := set().union(*map(reach, edge)) - moves.keys():
                moves |= dict.fromkeys(edge, max(moves.values()) + 1)
            for name, found in squares(board.fen(), chess.square_name(home)).items():
                assert found.moves == moves.get(chess.parse_square(name))
                for route in filter(None, (found.route, found.safe_route)):
                    stops = [home, *map(chess.parse_square, route)]
                    assert route[-1] == name
                    assert all(to in reach(at) for at, to in pairwise(stops))


def test_only_a_loss_of_material_counts_as_taken():
    found = squares(OUTPOST, "b3")
    assert [found[name].taken for name in ("c5", "d4", "a5", "g5")] == [True] * 4
    assert [found[name].taken for name in ("d5", "f5", "b3")] == [False] * 3
    assert not squares("4k3/8/5n2/8/4P3/2N5/8/4K3 w", "c3")["d5"].taken  # an even trade
    assert not squares("4k3/8/4p3/8/8/2N5/8/K3R3 w", "c3")["d5"].taken  # the pawn is pinned


def test_a_safe_route_goes_round_the_squares_that_lose_the_piece():
    found = squares(OUTPOST, "b3")
    assert (found["f5"].moves, found["f5"].route) == (2, ["d4", "f5"])
    assert len(found["f5"].safe_route) == 4
    assert not any(found[stop].taken for stop in found["f5"].safe_route)


class Likes(Advanced):
    """Adds pawns for a white knight on some squares, and counts nothing else."""

    def __init__(self, **bonus):
        self.bonus = bonus

    def pawns(self, board):
        knights = map(chess.square_name, board.pieces(chess.KNIGHT, chess.WHITE))
        return sum(self.bonus.get(name, 0) for name in knights)


@pytest.mark.parametrize(
    ("bonus", "best", "tied"),
    [
        ({"h1": 0.36, "g3": 0.33}, ["g3", "h1"], ["h1"]),
        ({"h1": 0.21, "g3": 0.18, "d2": 0.05}, ["g3", "h1"], ["h1"]),
        ({"h1": 0.5, "g3": 0.33}, ["h1", "g3"], []),
        ({"h1": 0.19, "g3": 0.18}, [], []),
    ],
)
def test_close_squares_tie_and_the_nearest_leads(bonus, best, tied):
    found = place("4k3/7p/8/8/8/8/8/1N2K3 w", "b1", evaluator=Likes(**bonus))
    assert (found.best, found.tied) == (best, tied)
    assert ("It ties with h1" in " ".join(summary(found))) == bool(tied)
    assert [row[0] for row in table(found)[1]][: len(best)] == best


def test_a_square_with_no_safe_route_is_never_advised():
    fen = "r1b2rk1/2q1bppp/p2p1n2/npp1p3/3PP3/2P2N1P/PPB2PP1/RNBQR1K1 w"
    caged = "4k3/8/8/8/p7/1p6/8/N3K3 w"  # pawns guard b3 and c2
    assert place(fen, "b1", evaluator=Likes(d3=2, f1=0.5)).best == ["f1"]
    found = place(caged, "a1", evaluator=Likes(d4=2))
    assert found.best == []
    assert "2.0 on d4, but has no safe way there" in summary(found)[1]


def test_the_table_counts_the_route_that_it_shows():
    rows = table(place(OUTPOST, "b3", evaluator=Likes(f5=1)))[1]
    assert rows[0][::2] == ["f5", "4"]
    assert all(int(moves) == route.count("-") for _, _, moves, route in rows)


def test_pawns_go_forward_and_kings_avoid_check():
    pawn = squares("4k3/8/8/8/8/8/P7/4K2R w K - 0 1", "a2")
    assert {name[1] for name in pawn} == set("234567")
    assert [pawn[name].moves for name in ("a3", "a4", "a7", "b3")] == [1, 1, 4, None]
    king = squares("3rk3/8/8/8/8/8/8/4K2R w K - 0 1", "e1")
    assert (king["g1"].moves, king["c1"].moves) == (2, None)
    assert "e7" not in king
    assert place("3rk3/8/8/8/8/8/8/4K2R w K", "e1", evaluator=Advanced()).value is None


def test_the_advice_says_when_a_piece_is_stuck_pinned_or_attacked():
    assert "has no way there" in summary(place(chess.STARTING_FEN, "c1", evaluator=Advanced()))[1]
    text = " ".join(summary(place("4k3/8/8/b7/3p4/2N5/8/4K3 w", "c3", evaluator=Advanced())))
    assert "pinned to its king" in text
    assert "On c3 it can simply be taken" in text


def test_tablebases_find_the_squares_that_win():
    found = squares("4k3/8/8/8/8/8/4P3/4K3 b", "e1", SYZYGY)  # a draw with Black to move
    assert {found[key].gain for key in ("d4", "e4", "f4")} == {10}  # the pawn's key squares
    assert found["a1"].gain == 0
    with pytest.raises(ChessworthError, match="has no value"):
        place(OUTPOST, "b3", evaluator=SYZYGY)


def invoke(*arguments):
    result = CliRunner().invoke(build_app(), ["place", *arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_stockfish_sends_the_knight_to_its_outpost(stockfish):
    found = json.loads(invoke(OUTPOST, "--square", "B3", "--nodes", "5000", "--json"))
    assert "d5" in found["best"]
    assert 2 < found["value"] < 8
    assert found["squares"][0].keys() >= {"square", "gain", "moves"}
    assert all(each["gain"] < -1 for each in found["squares"] if each["square"] in ("c5", "a6"))
    text = invoke(OUTPOST, "--square", "b3", "--nodes", "5000")
    assert text.startswith("The knight's best square is")
    assert "[N]" in text


def test_the_shipped_net_sends_the_knight_to_the_centre_too():
    found = place(OUTPOST, "b3", evaluator="nnue")
    gains = {each.square: each.gain for each in found.squares}
    assert gains["d5"] > gains["h1"] + 0.2
    assert gains["c5"] < -1  # where a pawn takes it
    assert found.best


def test_an_edited_picture_is_replaced_only_by_force(tmp_path):
    options = {"evaluator": Advanced(), "out": tmp_path / "b3.svg"}
    options["out"].write_text("mine")
    with pytest.raises(ChessworthError, match="--force"):
        place(OUTPOST, "b3", **options)
    place(OUTPOST, "b3", force=True, **options)
    assert options["out"].read_text().startswith("<svg")


def test_pictures(tmp_path):
    for suffix in ("svg", "html"):
        place(OUTPOST, "b3", evaluator=Advanced(), out=tmp_path / f"b3.{suffix}")
    taken = ElementTree.parse(tmp_path / "b3.svg").find(".//*[@data-square='c5']")
    assert "×" in taken.itertext()
    assert Advanced.name not in (tmp_path / "b3.html").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("width", [390, 1280])
def test_the_page_in_a_browser(tmp_path, visit, width):
    found = place(OUTPOST, "b3", evaluator=Advanced(), out=tmp_path / "b3.html")
    page, best = visit(tmp_path / "b3.html", width), squares(OUTPOST, "b3")[found.best[0]]
    assert f"best square is {best.square}" in page.inner_text(".lead")
    assert page.locator(".arrow").count() == len(best.safe_route or best.route)
    assert page.evaluate("document.documentElement.scrollWidth") == width


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"square": "d5"}, "no piece on d5"),
        ({"square": "z9"}, "not a square"),
        ({"fen": "8/8/8/8/8/8/8/N7 w"}, "king is missing"),
        ({"fen": "6k1/8/8/8/8/8/5PPP/r5K1 w", "square": "h2"}, "ended by checkmate"),
        ({"out": "b3.png"}, r"\.htm or \.svg"),
    ],
)
def test_bad_input_is_refused_before_an_evaluator_is_opened(arguments, message):
    with pytest.raises(ChessworthError, match=message):
        place(**{"fen": OUTPOST, "square": "b3", "evaluator": "no-such-engine"} | arguments)
