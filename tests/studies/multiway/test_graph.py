import json

import chess
import numpy as np
import pytest

from benchmarks.multiway import python_chess_counts
from chessworth.board.notation import to_board, to_fens, to_move
from chessworth.evaluators.exact import Syzygy
from chessworth.studies.multiway.method.analysis import analyse
from chessworth.studies.multiway.method.communities import alignment
from chessworth.studies.multiway.method.graph import (
    TooManyVertices,
    build_graph,
    king_distance,
    plies_to_mate,
    proven_scores,
)
from chessworth.studies.multiway.page.explorer import layout
from chessworth.studies.multiway.settings import Multiway
from tests.evaluators.conftest import SYZYGY

QUEEN = Multiway().fen


def graph_of(fen, depth, symmetry=True, limit=100_000):
    return build_graph(chess.Board(fen), depth, symmetry=symmetry, max_vertices=limit)


def counts(graph):
    return len(graph.positions), len(graph.edges)


def test_the_reference_counts(shared):
    for case in json.loads((shared / "reference" / "multiway.json").read_text())["graphs"]:
        for kind in ("plain", "reduced"):
            found = graph_of(case["fen"], case["depth"], symmetry=kind == "reduced")
            assert counts(found) == (case[kind]["vertices"], case[kind]["edges"])


@pytest.mark.parametrize(
    "fen", ["r3k3/8/8/8/8/8/8/4K2R w Kq - 0 1", "4k3/1P6/8/8/3p4/8/2P1P3/4K3 w - - 0 1"]
)
def test_castling_en_passant_and_promotion_match_python_chess(fen):
    assert counts(graph_of(fen, 3, symmetry=False)) == python_chess_counts(chess.Board(fen), 3)


def test_every_vertex_is_reached_by_its_own_line():
    graph = graph_of(QUEEN, 3)
    fens, distances = to_fens(graph.positions), king_distance(graph.positions)
    assert fens[0].split()[:2] == QUEEN.split()[:2]
    for vertex in range(1, len(fens)):
        board = to_board(graph.positions[graph.parents[vertex]])
        board.push_uci(to_move(graph.moves[vertex]).uci())
        assert fens[vertex].startswith(board.epd())
        assert distances[vertex] == chess.square_distance(board.king(True), board.king(False))


def test_the_limit_is_exact_and_the_refusal_names_a_depth_that_fits():
    assert counts(graph_of(QUEEN, 4, limit=1289)) == (1289, 2799)
    with pytest.raises(TooManyVertices, match="depth of 3 or less"):
        graph_of(QUEEN, 9999, limit=1288)
    summary = analyse(chess.Board(QUEEN), Multiway(max_vertices=1289)).summary
    assert (summary.vertices, summary.plain_vertices, summary.reduction) == (1289, None, None)


def test_a_mate_is_proven_only_once_every_defence_is_inside_the_graph():
    fen = "k7/8/2K5/8/8/8/8/7R w - - 0 1"
    assert [plies_to_mate(graph_of(fen, depth))[0] for depth in (2, 3, 6)] == [-1, 3, 3]


def test_the_whole_queen_ending_matches_the_tablebase():
    graph = graph_of(QUEEN, 100)
    plies = plies_to_mate(graph)
    assert plies.max() == 20  # the longest mate with the queen takes ten moves
    rows = np.random.default_rng(0).choice(len(plies), 1500)
    ours = np.nan_to_num(proven_scores(graph.positions, plies)[rows], nan=0.5)
    assert (ours == Syzygy(SYZYGY).evaluate(graph.positions[rows]).score).all()


def test_alignment_runs_from_chance_to_the_same_grouping():
    groups = np.arange(3000) % 30
    assert alignment(groups, 7 - groups, seed=0) == pytest.approx(1)
    noise = np.random.default_rng(1).integers(200, size=3000)
    assert alignment(groups, noise, seed=0) == pytest.approx(0, abs=0.01)
    assert alignment(groups, groups % 2, seed=0) == pytest.approx(2 / np.log2(60), abs=0.01)
    assert alignment(groups, np.zeros(3000), seed=0) is None


def test_communities_and_layout_repeat_and_collapsing_loses_nothing():
    first, second = (analyse(chess.Board(QUEEN), Multiway(depth=3)) for _ in range(2))
    assert first.summary == second.summary
    assert (layout(first.graph, 0) == layout(second.graph, 0)).all()
    assert first.summary.modularity > 0.3
    for by in ("distance", "community"):
        collapsed = first.collapsed(by)
        assert (collapsed.sizes.sum(), collapsed.links.sum()) == counts(first.graph)
        assert collapsed.mates.sum() == first.summary.checkmates > 0
