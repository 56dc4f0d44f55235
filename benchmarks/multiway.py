"""Building a multiway graph of over 100,000 vertices, against python-chess."""

from collections.abc import Hashable

import chess

from benchmarks.measure import Result, rate
from chessworth.studies.multiway.method.graph import build_graph
from chessworth.studies.multiway.settings import MAX_VERTICES

FEN, DEPTH = "8/8/3k4/3n4/8/3K4/3R4/8 w - - 0 1", 6


def python_chess_counts(board: chess.Board, depth: int) -> tuple[int, int]:
    """The plain graph, keyed by python-chess's own fast key. Only new vertices are copied."""
    numbers: dict[Hashable, int] = {board._transposition_key(): 0}
    edges, level = [], [(0, board)]
    for ply in range(1, depth + 1):
        following = []
        for source, position in level:
            for move in position.generate_legal_moves():
                position.push(move)
                known = len(numbers)
                target = numbers.setdefault(position._transposition_key(), known)
                if target == known and ply < depth:
                    following.append((target, position.copy(stack=False)))
                edges.append((source, target))
                position.pop()
        level = following
    return len(numbers), len(edges)


def run() -> dict[str, Result]:
    counts = {}

    def ours() -> int:
        graph = build_graph(chess.Board(FEN), DEPTH, symmetry=False, max_vertices=MAX_VERTICES)
        counts["ours"] = len(graph.positions), len(graph.edges)
        return len(graph.positions)

    def baseline() -> int:
        counts["baseline"] = python_chess_counts(chess.Board(FEN), DEPTH)
        return counts["baseline"][0]

    rates = rate(ours, repeats=5), rate(baseline, repeats=1)
    if counts["ours"] != counts["baseline"]:
        raise AssertionError(f"The graphs differ: {counts}")
    details = dict(zip(("vertices", "edges"), counts["ours"], strict=True))
    return {"multiway": Result(*rates, "vertices/s", at_least=30, details=details)}
