"""The one interface of built-in and plug-in nets: how a net is made, fed, run and stored.

This needs torch but not Lightning, which takes seconds to import.
"""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from chessworth.compute.errors import ChessworthError
from chessworth.learning.batch import Batch, PackedPlanes
from chessworth.learning.plugins import blamed, load_plugin

BATCH = 2048
_ANY_POSITION = "8/8/8/4k3/8/8/3QK3/8 w - - 0 1"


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


def make_net(
    name: str,
    options: Mapping[str, Any],
    built_in: Mapping[str, type[nn.Module]],
    *,
    example: Sequence[Column] | None = None,
    **sizes: Any,
) -> nn.Module:
    """A built-in net takes the `sizes` and the options; a plug-in, the options alone.

    Lazy layers take their shape from the inputs `example`: by default, an encoded position.
    """
    if name in built_in:
        kind = built_in[name]
        options = {**sizes, **options}
    else:
        kind = load_plugin(name)
    if not (inspect.isclass(kind) and issubclass(kind, nn.Module)):
        raise ChessworthError(f"The net {name} is not a subclass of torch.nn.Module.")
    with blamed(name, f"be made with the options {options}"):
        net = kind(**options)
        if any(map(nn.parameter.is_lazy, net.parameters())):
            inputs = example or encoded(net, Batch.from_fens([_ANY_POSITION]))
            with torch.no_grad():
                net.eval()(*(torch.tensor(np.asarray(array)) for array in inputs))
            net.train()
    return net


def encoded(net: nn.Module, batch: Batch) -> tuple[Column, ...]:
    """The arguments of the net's `forward`, for every position: its own arrays, or the planes."""
    encode = optional(net, "encode")
    if encode is None:
        return (PackedPlanes.of(batch.positions),)
    name = f"{type(net).__name__}.encode"
    with blamed(name, "encode the positions"):
        arrays = encode(batch)
    if not (
        isinstance(arrays, tuple | list)
        and arrays
        and all(isinstance(a, np.ndarray) and a.shape[:1] == (len(batch),) for a in arrays)
    ):
        raise ChessworthError(
            f"{name} must give a tuple of NumPy arrays, each with a row for each position, as in "
            "`return (batch.planes,)`."
        )
    return tuple(a.astype(np.float32) if a.dtype == np.float64 else a for a in arrays)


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


def parameter_count(net: nn.Module) -> int:
    return sum(weights.numel() for weights in net.parameters())


def weights_of(net: nn.Module) -> dict[str, NDArray[Any]]:
    """The net's parameters and buffers, as a saved model holds them."""
    return {name: tensor.numpy() for name, tensor in net.state_dict().items()}


def load_weights(net: nn.Module, weights: Mapping[str, NDArray[Any]]) -> None:
    net.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
