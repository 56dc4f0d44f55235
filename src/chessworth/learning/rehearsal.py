"""Put a net through one step on a few rows, so that a mistake is named before training."""

import numpy as np
import torch
from torch import Tensor, nn

from chessworth.board.notation import from_fens
from chessworth.compute.errors import ChessworthError
from chessworth.learning.batch import Batch
from chessworth.learning.data import Rows
from chessworth.learning.nets import encoded, optional, parameter_count
from chessworth.learning.plugins import blamed

# Seven, so that no other dimension is likely to pass for the number of rows.
_SCORES = {
    "8/8/8/4k3/8/8/3QK3/8 w - - 0 1": 1.0,
    "8/8/8/4k3/8/8/3RK3/8 b - - 0 1": 0.0,
    "k7/8/8/8/8/8/P7/K7 w - - 0 1": 0.5,
    "8/8/4k3/8/8/2B5/4K3/1N6 b - - 0 1": 0.0,
    "r7/8/4k3/8/8/8/4K3/7R w - - 0 1": 0.5,
    "1K6/1P1k4/8/8/8/8/r7/2R5 w - - 0 1": 1.0,
    "8/8/8/4k3/4p3/4P3/4K3/8 b - - 0 1": 0.5,
}
EXAMPLE_TARGETS = np.array([*_SCORES.values()], np.float32)


def example_batch() -> Batch:
    """Seven endgames, with made-up walk scores."""
    return Batch(from_fens([*_SCORES]), lambda: np.linspace(0, 1, len(_SCORES)))


def _described(value: object) -> str:
    if isinstance(value, Tensor):
        return f"shape {tuple(value.shape)}"
    return f"a {type(value).__name__}"


def rehearse_on_boards(net: nn.Module, name: str) -> None:
    """For a net that takes the planes, or what its `encode` makes of a batch."""
    batch = example_batch()
    rows = Rows(encoded(net, batch), EXAMPLE_TARGETS)
    if prepare := optional(net, "prepare"):
        with blamed(name, "run"):
            prepare(batch, batch.positions[:1])
    rehearse(net, name, rows)


@torch.random.fork_rng(devices=[])
def rehearse(net: nn.Module, name: str, rows: Rows) -> None:
    """Raise a ChessworthError if the net's output or loss for these rows has the wrong form."""
    if not parameter_count(net):
        raise ChessworthError(f"{name} has no parameters to train.")
    with blamed(name, "run"):
        inputs, targets = rows.tensors(np.arange(len(rows)))
        # A last batch may have one row, which a bare `squeeze()` turns into a scalar.
        for count in (len(rows), 1):
            scores = net.eval()(*(tensor[:count] for tensor in inputs))
            if not isinstance(scores, Tensor) or scores.shape != (count,):
                raise ChessworthError(
                    f"{name} must give a score for each position, shape (n,). For n = {count} it "
                    f"gave {_described(scores)}. From shape (n, 1), use `.squeeze(1)`."
                )
    if own_loss := optional(net.train(), "loss"):
        with blamed(name, "compute `loss(inputs, targets)`, where `inputs` is a tuple"):
            loss = own_loss(inputs, targets)
        if not isinstance(loss, Tensor) or loss.shape != () or not loss.requires_grad:
            raise ChessworthError(
                f"The loss of {name} must be a scalar tensor with a gradient, such as a mean over "
                f"the batch. It gave {_described(loss)}."
            )
