"""200 games of the example plug-in net against PeSTO at depth 2, by the wall clock.

The net is untrained, so it knows material alone and some noise. A trained one costs the same.
"""

import time

import torch

from benchmarks.measure import ROOT, Result
from chessworth.learning.nets import weights_of
from chessworth.learning.plugins import plugin_digests, rooted_at
from chessworth.learning.saved import SavedModel
from chessworth.search.book.openings import openings
from chessworth.search.match import Contestant, play_match
from chessworth.search.shipped.named import load_table
from chessworth.studies.context.nets import TorchEvaluator, context_net

PLUG_IN, GAMES, DEPTH, ALLOWED_SECONDS = "plugins/king_buckets.py:KingBuckets", 200, 2, 120


def example_model() -> SavedModel:
    torch.manual_seed(0)
    config = {"net": PLUG_IN, "options": {}, "width": 16, "plugins": plugin_digests([PLUG_IN])}
    return SavedModel("context", config, weights_of(context_net(PLUG_IN, {}, 16)))


def run() -> dict[str, Result]:
    with rooted_at(ROOT):
        net = TorchEvaluator(example_model(), "king buckets")
    sides = Contestant(net, DEPTH), Contestant(load_table("pesto"), DEPTH)
    play_match(*sides, openings(1, 0), 0)  # which compiles the search
    started = time.perf_counter()
    play_match(*sides, openings(GAMES // 2, 0), 0)
    seconds = time.perf_counter() - started
    return {"plugin_match": Result(seconds, ALLOWED_SECONDS, "s", at_most=1)}
