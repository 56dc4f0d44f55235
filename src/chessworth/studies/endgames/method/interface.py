"""The one interface of built-in and plug-in nets: how a net is found, made and fed."""

import inspect
from typing import Any

import numpy as np
from torch import nn

from chessworth.compute.errors import ChessworthError
from chessworth.learning.inference import Column, optional, predict
from chessworth.learning.plugins import blamed, load_plugin
from chessworth.studies.endgames.method.batch import Batch, PackedPlanes
from chessworth.studies.endgames.method.nets import NETS


def make_net(name: str, options: dict[str, Any], width: int, depth: int) -> nn.Module:
    """A built-in net takes `width` and `depth` and the options; a plug-in, the options alone."""
    if name in NETS:
        kind, options = NETS[name], {"width": width, "depth": depth} | options
    else:
        kind = load_plugin(name)
    if not (inspect.isclass(kind) and issubclass(kind, nn.Module)):
        raise ChessworthError(f"The net {name} is not a subclass of torch.nn.Module.")
    with blamed(name, f"be made with the options {options}"):
        net = kind(**options)
        if any(map(nn.parameter.is_lazy, net.parameters())):  # such layers take shape on first use
            predict(net, encoded(net, Batch.from_fens(["8/8/8/4k3/8/8/3QK3/8 w - - 0 1"])))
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
