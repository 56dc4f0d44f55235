"""Our fast layer, against torch's own."""

import pytest
import torch
from torch import nn

from chessworth.learning.lookup import ABSENT, Lookup, bag_sum


def sparse_rows():
    torch.manual_seed(0)
    indices = torch.stack([torch.randperm(20)[:5] for _ in range(30)]).to(torch.int16)
    indices[::3, 3:] = ABSENT
    dense = torch.zeros(30, 21).scatter_(1, indices.long() % 21, 1.0)[:, :20]
    return indices, dense


def test_a_lookup_is_a_linear_layer_on_zeros_and_ones():
    (indices, dense), ours, linear = sparse_rows(), Lookup(20, 7), nn.Linear(20, 7)
    linear.load_state_dict({"weight": ours.weight.T, "bias": ours.bias})
    torch.testing.assert_close(ours(indices), linear(dense))
    torch.testing.assert_close(bag_sum(ours.weight, indices) + ours.bias, linear(dense))
    ours(indices).square().sum().backward()
    linear(dense).square().sum().backward()
    torch.testing.assert_close(ours.weight.grad, linear.weight.grad.T)


def test_an_index_past_the_end_is_refused():
    with pytest.raises(IndexError):
        Lookup(4, 2)(torch.tensor([[4]], dtype=torch.int16))
