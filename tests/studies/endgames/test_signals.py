"""The nets that see degree and walk scores, and the reading of a gate."""

import numpy as np
import pytest
import torch

from chessworth.board.position import from_frame
from chessworth.compute.errors import ChessworthError
from chessworth.learning.batch import Batch
from chessworth.learning.nets import predict
from chessworth.studies.endgames.method.gates import inspect_gate
from chessworth.studies.endgames.method.nets import make_net
from chessworth.studies.endgames.page.findings import gate_sentence
from chessworth.studies.endgames.page.tables import gate_table


@pytest.fixture(scope="module")
def batch(classified):
    return Batch(from_frame(classified), classified["walk_adjudicated"].to_numpy)


def prepared(name, batch, **options):
    torch.manual_seed(0)
    net = make_net(name, options, 16, 2)
    net.prepare(batch, batch.positions[:0])
    return net


@pytest.mark.parametrize("name", ["features", "heads", "mixture"])
def test_the_signals_matter_and_what_was_prepared_is_saved(batch, name):
    net = prepared(name, batch)
    squares, numbers = net.encode(batch)
    scores = predict(net, (squares, numbers))
    assert np.abs(predict(net, (squares, numbers[::-1].copy())) - scores).max() > 1e-5
    copy = make_net(name, {}, 16, 2)
    copy.load_state_dict(net.state_dict())
    assert (predict(copy, (squares, numbers)) == scores).all()


def test_the_control_of_a_mixture_ignores_them(batch):
    net = prepared("mixture", batch, gated=False)
    squares, numbers = net.encode(batch)
    assert (predict(net, (squares, numbers)) == predict(net, (squares, 0 * numbers))).all()


@pytest.mark.parametrize(("signal", "follows_degree"), [("degree", True), ("random", False)])
def test_each_head_takes_a_quartile(batch, signal, follows_degree):
    net = prepared("heads", batch, signal=signal)
    with torch.no_grad():
        net.layers[-1].weight.zero_()
        net.layers[-1].bias.copy_(torch.arange(4))
    heads = np.unique(predict(net, net.encode(batch)), return_inverse=True)[1]
    assert np.bincount(heads) / len(heads) == pytest.approx([0.25] * 4, abs=0.05)
    assert (np.corrcoef(heads, batch.degree)[0, 1] > 0.8) == follows_degree


def test_an_unknown_signal_is_named():
    with pytest.raises(ChessworthError, match="degree, walk"):
        make_net("features", {"signals": ["mobility"]}, 16, 2)


@pytest.mark.parametrize(
    ("column", "trait", "other"), [(0, "degree", "walk"), (1, "walk", "degree")]
)
def test_a_gate_is_found_to_follow_what_it_was_built_to(batch, classified, column, trait, other):
    gate = prepared("mixture", batch).gate
    with torch.no_grad():
        gate.board.weight.zero_()
        gate.extra.weight[:, 1 - column] = 0
        gate.extra.weight *= 100
    found = inspect_gate(gate, classified)
    assert found.explained[trait] > 0.95 > max(found.explained[other], found.explained["material"])
    assert found.experts["positions"].sum() == classified.height
    assert f"explains: {trait}" in gate_sentence("mixture", found)
    assert "KRPvKR" in str(gate_table(found))
