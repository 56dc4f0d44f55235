"""The endgame nets. Each gives the mover's expected score, shape (n,), for what `encode` gives."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from chessworth.board.position import Positions
from chessworth.learning import nets
from chessworth.learning.batch import Batch
from chessworth.learning.lookup import Lookup
from chessworth.studies.endgames.method.features import PLANES, piece_squares
from chessworth.studies.endgames.method.piece_nets import GraphNet, PieceNet
from chessworth.studies.endgames.method.routing import ROUTERS, choose_cuts


class _SignalNet(nn.Module):
    """ReLU layers over the board and some built-in routers' numbers, which are its signals."""

    def __init__(self, signals: Sequence[str]) -> None:
        super().__init__()
        if not signals or not set(signals) <= set(ROUTERS):
            raise ValueError(f"give a list of signals from {', '.join(ROUTERS)}")
        self.signals = tuple(signals)

    def encode(self, batch: Batch) -> tuple[NDArray[Any], ...]:
        numbers = np.column_stack([ROUTERS[name](batch) for name in self.signals])
        return piece_squares(batch.positions), numbers.astype(np.float32)


def _layers(width: int, depth: int, outputs: int) -> nn.Sequential:
    """What follows the first layer of a plain net."""
    hidden = (layer for _ in range(depth - 1) for layer in (nn.Linear(width, width), nn.ReLU()))
    return nn.Sequential(nn.ReLU(), *hidden, nn.Linear(width, outputs))


class FeatureNet(_SignalNet):
    """The plain net, with the standardised signals as further inputs."""

    mean: Tensor
    deviation: Tensor

    def __init__(
        self, width: int, depth: int, signals: Sequence[str] = ("degree", "walk"), outputs: int = 1
    ) -> None:
        super().__init__(signals)
        self.board = Lookup(PLANES, width)
        self.extra = nn.Linear(len(signals), width, bias=False)
        # As in one layer over all the inputs; on their own scale they would drown the board.
        nn.init.uniform_(self.extra.weight, -(PLANES**-0.5), PLANES**-0.5)
        self.layers = _layers(width, depth, outputs)
        self.register_buffer("mean", torch.zeros(len(signals)))
        self.register_buffer("deviation", torch.ones(len(signals)))

    def prepare(self, train: Batch, held_out: Positions) -> None:
        numbers = torch.from_numpy(self.encode(train)[1])
        self.mean.copy_(numbers.mean(dim=0))
        self.deviation.copy_(numbers.std(dim=0, correction=0).clamp(min=0.01))

    def logits(self, indices: Tensor, numbers: Tensor) -> Tensor:
        return self.layers(self.board(indices) + self.extra((numbers - self.mean) / self.deviation))

    def forward(self, indices: Tensor, numbers: Tensor) -> Tensor:
        return self.logits(indices, numbers)[:, 0].sigmoid()


class HeadsNet(_SignalNet):
    """The plain net's hidden layers, shared, and an output for each quantile of one signal."""

    cuts: Tensor

    def __init__(self, width: int, depth: int, signal: str = "degree", heads: int = 4) -> None:
        super().__init__([signal])
        self.board = Lookup(PLANES, width)
        self.layers = _layers(width, depth, heads)
        self.register_buffer("cuts", torch.full((heads - 1,), torch.finfo().max))

    def prepare(self, train: Batch, held_out: Positions) -> None:
        numbers = self.encode(train)[1][:, 0].astype(np.float64)
        cuts = choose_cuts(numbers, numbers, len(self.cuts) + 1)
        self.cuts[: len(cuts)] = torch.from_numpy(cuts)

    def forward(self, indices: Tensor, numbers: Tensor) -> Tensor:
        head = (numbers > self.cuts).sum(dim=1, keepdim=True)
        return self.layers(self.board(indices)).gather(1, head)[:, 0].sigmoid()


class MixtureNet(_SignalNet):
    """Plain nets as experts, under a softmax gate that sees the board, degree and walk score.

    With `gated` false they weigh the same everywhere, which is the control.
    """

    def __init__(self, width: int, depth: int, experts: int = 4, gated: bool = True) -> None:
        super().__init__(("degree", "walk"))
        self.experts = nn.ModuleList(
            nn.Sequential(Lookup(PLANES, width), _layers(width, depth, 1)) for _ in range(experts)
        )
        self.gate = FeatureNet(width // 2, 1, self.signals, experts) if gated else None

    def prepare(self, train: Batch, held_out: Positions) -> None:
        if self.gate:
            self.gate.prepare(train, held_out)

    def forward(self, indices: Tensor, numbers: Tensor) -> Tensor:
        scores = torch.cat([expert(indices) for expert in self.experts], dim=1).sigmoid()
        if self.gate is None:
            return scores.mean(dim=1)
        return (scores * self.gate.logits(indices, numbers).softmax(dim=1)).sum(dim=1)


class PlainNet(nn.Module):
    """The paper's net: an input for each side, kind and square; ReLU layers; a sigmoid."""

    takes_planes = True

    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.first = Lookup(PLANES, width)
        self.hidden = nn.ModuleList(nn.Linear(width, width) for _ in range(depth - 1))
        self.last = nn.Linear(width, 1)

    @staticmethod
    def encode(batch: Batch) -> tuple[NDArray[Any], ...]:
        return (piece_squares(batch.positions),)

    def forward(self, board: Tensor) -> Tensor:
        """From the planes, or from the indices of their ones, which is faster."""
        if board.is_floating_point():
            units = (board.flatten(1) @ self.first.weight + self.first.bias).relu_()
        else:
            units = self.first(board).relu_()
        for layer in self.hidden:
            units = layer(units).relu_()
        return self.last(units).squeeze(1).sigmoid()


NETS: dict[str, type[nn.Module]] = {
    "plain": PlainNet,
    "pieces": PieceNet,
    "graph": GraphNet,
    "features": FeatureNet,
    "heads": HeadsNet,
    "mixture": MixtureNet,
}


def make_net(name: str, options: Mapping[str, Any], width: int, depth: int) -> nn.Module:
    return nets.make_net(name, options, NETS, width=width, depth=depth)
