"""Run a trained net. This needs torch but not Lightning, which takes seconds to import."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

BATCH = 2048


class Column(Protocol):
    """One input of a net, with a row for each example: an array, or what expands into one."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: Any, /) -> Any: ...

    def __array__(self) -> NDArray[Any]: ...


def optional(net: nn.Module, name: str) -> Any:
    """A net's method of this name, or None. A LightningModule lends those of the net it wraps."""
    if hasattr(type(net), name):
        return getattr(net, name)
    wraps = getattr(type(net), "wraps_nets", False)
    return optional(net.get_submodule("nets.0"), name) if wraps and net.nets else None


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums come out differently on different numbers of threads, and small nets gain nothing."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def predict(net: nn.Module, inputs: Sequence[Column]) -> NDArray[np.float64]:
    """Shape (n,): the net's output for each row, without dropout."""
    weight, was_training = next(net.parameters()), net.training
    result = np.empty(len(inputs[0]))
    net.eval()
    with one_thread(), torch.no_grad():
        for start in range(0, len(result), BATCH):
            parts = (torch.tensor(np.asarray(array[start : start + BATCH])) for array in inputs)
            batch = (
                part.to(weight) if part.is_floating_point() else part.to(weight.device)
                for part in parts
            )
            result[start : start + BATCH] = net(*batch).cpu().numpy()
    net.train(was_training)
    return result
