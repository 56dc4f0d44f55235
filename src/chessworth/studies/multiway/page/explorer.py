"""The graph on a canvas, beside the board of a chosen vertex and the line through it."""

import chess
import numpy as np
from markupsafe import Markup

from chessworth.board import rules
from chessworth.board.notation import to_fens
from chessworth.pages.html.page import renderer
from chessworth.studies.multiway.colours import COLOURING_NAMES, COLOURINGS, Colouring, colour_key
from chessworth.studies.multiway.method.analysis import Analysis
from chessworth.studies.multiway.method.layout import layout
from chessworth.studies.multiway.method.lines import arriving_moves, mating_lines
from chessworth.studies.multiway.method.values import dead_draws

PAGE_VERTICES = 50_000
"""A larger graph is drawn as far as the last ply that fits, which keeps a page near 10 MB."""

render = renderer(__file__)


def explorer(analysis: Analysis, colouring: Colouring, seed: int) -> Markup:
    whole, mates = analysis.graph, analysis.plies_to_mate
    graph = whole.first_plies(PAGE_VERTICES)
    count = len(graph.positions)
    x, y = np.rint(layout(graph, seed) * 10_000).astype(int).T.tolist()
    keys = {name: colour_key(analysis, name) for name in COLOURINGS}
    stalemates = (rules.degree(graph.positions) == 0) & (mates[:count] != 0)
    data = {
        "x": x,
        "y": y,
        "edges": graph.edges.ravel().tolist(),
        "fens": [fen.removesuffix(" 0 1") for fen in to_fens(graph.positions)],
        "firstMove": chess.Board(analysis.summary.fen).fullmove_number,
        "parents": graph.parents.tolist(),
        "moves": graph.moves.tolist(),
        "sans": arriving_moves(graph),
        "mates": mates[:count].tolist(),
        "matingLines": mating_lines(whole, mates, analysis.summary.symmetry, count),
        "stalemates": np.flatnonzero(stalemates).tolist(),
        "deadDraws": np.flatnonzero(dead_draws(graph.positions)).tolist(),
        "scores": analysis.score[:count].round(3).tolist() if analysis.summary.evaluator else None,
        "keys": {
            name: key._asdict() | {"classes": key.classes[:count].tolist()}
            for name, key in keys.items()
        },
    }
    return render(
        "explorer.html",
        data=data,
        names=COLOURING_NAMES,
        colouring=colouring,
        plies=graph.plies[-1],
        left_out=len(whole.positions) - count,
    )
