"""A linear layer for inputs that are nearly all zeros and otherwise ones."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from chessworth.compute.kernels import kernel

ABSENT = -1
"""Fills a row of indices that has fewer ones than columns."""


@kernel
def _gather(table: NDArray[np.floating], indices: NDArray[np.int16]) -> NDArray[np.floating]:
    sums = np.zeros((len(indices), table.shape[1]), table.dtype)
    for row in range(len(indices)):
        for index in indices[row]:
            if index >= len(table):
                raise IndexError("an index is past the end of the layer's inputs")
            if index >= 0:
                for unit in range(table.shape[1]):
                    sums[row, unit] += table[index, unit]
    return sums


@kernel
def _scatter(
    gradient: NDArray[np.floating], indices: NDArray[np.int16], inputs: int
) -> NDArray[np.floating]:
    table = np.zeros((inputs, gradient.shape[1]), gradient.dtype)
    for row in range(len(indices)):
        for index in indices[row]:
            if index >= 0:
                for unit in range(gradient.shape[1]):
                    table[index, unit] += gradient[row, unit]
    return table


class _Sum(torch.autograd.Function):
    """Torch's `embedding_bag` sorts the indices for its gradient, which is slow on a CPU."""

    @staticmethod
    def forward(context: Any, table: Tensor, indices: Tensor) -> Tensor:
        context.indices, context.inputs = indices.contiguous().numpy(), len(table)
        return torch.from_numpy(_gather(table.detach().numpy(), context.indices))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        table = _scatter(gradient.contiguous().numpy(), context.indices, context.inputs)
        return torch.from_numpy(table), None


def bag_sum(table: Tensor, indices: Tensor) -> Tensor:
    """The same sums in torch's own operations, for any device."""
    present = (indices != ABSENT).to(table.dtype)
    return nn.functional.embedding_bag(
        indices.int().clamp(min=0), table, mode="sum", per_sample_weights=present
    )


def lookup_sum(table: Tensor, indices: Tensor) -> Tensor:
    """Shape (n, width): for each row of `indices`, the sum of those rows of `table`."""
    if torch.compiler.is_exporting():  # in operations that every ONNX runtime has
        rows = table[indices.long().clamp(min=0)]
        return (rows * (indices != ABSENT).unsqueeze(-1)).sum(dim=1)
    add = _Sum.apply if table.is_cpu else bag_sum
    return add(table, indices)


class Lookup(nn.Module):
    """`nn.Linear(inputs, outputs)` on zeros and ones, given only where the ones are.

    It takes int16 indices of shape (n, k), padded with ABSENT, and gives shape (n, outputs).
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        dense = nn.Linear(inputs, outputs)
        self.weight = nn.Parameter(dense.weight.detach().T.contiguous())
        self.bias = dense.bias

    def forward(self, indices: Tensor) -> Tensor:
        return lookup_sum(self.weight, indices) + self.bias
