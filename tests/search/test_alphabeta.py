import random

import chess
import numpy as np
import pytest

from chessworth.search.analysis import Search
from chessworth.search.shipped.named import load_table
from chessworth.search.table import MATERIAL, REACHABLE, PieceSquareTable
from tests.search.plain import PlainSearch

NOISE = np.random.default_rng(0).normal(0, 0.3, (2, 6, 64)).round(3) * REACHABLE
ROUGH = PieceSquareTable("rough", MATERIAL.values + NOISE)


def last(board, depth=None, nodes=None, table=ROUGH, only=()):
    return Search(table, depth, nodes).analyse(board, only)


def assert_agrees(board, depth, prune):
    found, plain = last(board, depth), PlainSearch(ROUGH.values, prune)
    assert found.score == plain.score(board, found.depth), board.fen()
    board.push(found.move)
    assert found.score == -plain.score(board, found.depth - 1, ply=1), board.fen()


@pytest.mark.parametrize(
    ("fen", "depth"),
    [
        ("4k2r/8/8/8/8/8/8/R3K3 w Qk - 0 1", 2),
        ("8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1", 2),  # en passant, with pins
        ("8/8/8/1k6/2pP4/8/4n3/K7 b - d3 0 1", 3),
        ("n1n5/1P4k1/8/8/8/8/1K4p1/5N1N b - - 0 1", 2),  # promotions
        ("7k/8/5K2/6Q1/8/8/8/8 w - - 0 1", 2),  # stalemates
        ("7k/8/8/3n4/4P3/8/1b6/K7 w - - 0 1", 3),  # dead draws
        ("7k/8/8/8/8/8/P7/K2R4 w - - 98 80", 3),
        ("6k1/8/8/7p/7P/8/8/K7 w - - 0 1", 5),  # repetitions
    ],
)
def test_scores_and_moves_are_those_of_plain_minimax(fen, depth):
    assert_agrees(chess.Board(fen), depth, prune=False)


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(n, marks=pytest.mark.slow) for n in range(2, 30))]
)
def test_positions_of_random_games_agree_with_python_chess(seed):
    board, chance = chess.Board(), random.Random(seed)
    for _ in range(20 + 5 * seed):
        board.push(chance.choice(list(board.legal_moves)))
        if board.is_game_over():
            board.pop()
    assert_agrees(board, 2, prune=True)


@pytest.mark.parametrize(
    ("fen", "move", "mate"),
    [
        ("6k1/5ppp/8/8/8/8/8/R3K3 w - - 99 90", "a1a8", 1),  # mate beats the fifty-move rule
        ("kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1", "a1a6", 2),  # Morphy's problem
        ("r5rk/5p1p/5R2/4B3/8/8/7P/7K w - - 0 1", "f6a6", 3),
        ("6nb/5Ppk/6pp/8/8/8/8/K7 w - - 0 1", "f7f8n", 1),
        ("7k/8/6K1/8/8/8/8/R7 b - - 0 1", "h8g8", -1),
    ],
)
def test_finds_the_shortest_mate(fen, move, mate):
    found = last(chess.Board(fen), 6, table=load_table("pesto"))
    assert (found.move.uci(), found.mate) == (move, mate)


def test_the_losing_side_repeats_a_position_of_the_game():
    board = chess.Board("6nk/8/8/8/8/8/Q7/K7 w - - 0 1")
    for move in ("a2b1", "g8f6", "b1a2", "f6g8", "a2b1"):
        board.push_uci(move)
    found = last(board, 3)
    assert (found.move.uci(), found.score) == ("g8f6", 0)
    assert last(chess.Board(board.fen()), 3).pawns < -3


@pytest.mark.parametrize("nodes", [1, 30, 5000])
def test_a_node_limit_is_kept_and_leaves_a_legal_move(nodes):
    found = last(chess.Board(), nodes=nodes)
    assert found.move in chess.Board().legal_moves
    assert nodes <= found.nodes <= nodes + 10


def test_the_moves_at_the_root_can_be_restricted():
    only = [chess.Move.from_uci("a2a3"), chess.Move.from_uci("h2h4")]
    assert last(chess.Board(), 3, table=load_table("pesto"), only=only).move in only


def test_a_search_whose_time_is_up_still_finishes_one_ply():
    search = Search(MATERIAL)
    search.set_board(chess.Board("4k3/8/8/8/8/2b5/8/R5K1 w - - 0 1"))
    search.hurry()
    *_, found = search.iterations()
    assert (found.depth, found.pawns) == (1, 2)
