"""Evaluators for the search's tests."""

import numpy as np

from chessworth.search.nnue import Nnue
from chessworth.search.shipped.named import load_table


def random_net(width):
    """PeSTO, with a residual of about half a pawn whose units are often clipped at both ends."""
    normal = np.random.default_rng(width).normal
    hidden = normal(0, 0.1, (768, width)), normal(0.4, 0.2, width)
    outputs = normal(0, width**-0.5, (2, 2 * width)), normal(0, 0.1, 2)
    return Nnue("random", load_table("pesto").values, *hidden, *outputs)


class PlugIn:
    """Hides what an evaluator is, so that the search has to ask it in batches."""

    def __init__(self, evaluator):
        self.name, self._evaluate = evaluator.name, evaluator.evaluate_unfinished
        self.batches = []

    def evaluate(self, positions):
        self.batches.append(len(positions))
        return self._evaluate(positions)
