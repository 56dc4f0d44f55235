import chess
import igraph
import pytest

from chessworth.compute.errors import ChessworthError
from chessworth.studies.multiway.api import multiway
from chessworth.studies.multiway.figures import MATE

QUEEN = "8/6Q1/8/8/8/5K2/7k/8 w - - 10 6"


def test_graphml_holds_the_graph_with_its_mates_in_red(tmp_path):
    path = tmp_path / "queen.graphml"
    multiway(QUEEN, 4, symmetry=False, out=path)
    graph = igraph.Graph.Read_GraphML(str(path))
    assert (graph.is_directed(), graph.vcount(), graph.ecount()) == (True, 1551, 3098)
    mates = [chess.Board(fen).is_checkmate() for fen in graph.vs["fen"]]
    assert [colour == MATE for colour in graph.vs["color"]] == mates

    multiway(QUEEN, 4, symmetry=False, out=path, collapse="distance")
    groups = igraph.Graph.Read_GraphML(str(path))
    assert (sum(groups.vs["positions"]), sum(groups.es["weight"])) == (1551, 3098)


def test_an_evaluator_gives_the_values(stockfish):
    found = multiway(QUEEN, 1, evaluator=stockfish, nodes=100, cache=False)
    assert found.summary.evaluator.endswith("100 nodes")
    assert (found.score[found.plies_to_mate == 0] == 1).all()
    assert 0.99 < found.score[0] < 1


@pytest.mark.parametrize(
    ("fen", "depth", "vertices"),
    [(QUEEN, 0, 1), ("k7/1Q6/1K6/8/8/8/8/8 b", 3, 1), ("k7/8/1K6/8/8/8/8/7R b", 1, 2)],
)
def test_the_smallest_graphs_still_make_a_page(tmp_path, fen, depth, vertices):
    assert multiway(fen, depth, out=tmp_path / "graph.html").summary.vertices == vertices
    assert "too small" in (tmp_path / "graph.html").read_text()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"depth": -1}, "depth"),
        ({"depth": 1, "out": "graph.png"}, "graphml"),
        ({"depth": 1, "colour": "ply"}, "Cannot colour"),
        ({"depth": 1, "collapse": "community"}, "needs a .graphml"),
    ],
)
def test_bad_options_are_refused(options, reason):
    with pytest.raises(ChessworthError, match=reason):
        multiway(QUEEN, **options)
