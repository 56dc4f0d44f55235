"""The endgame nets. Each gives the mover's expected score, shape (n,), for what `encode` gives."""

from typing import Any

from numpy.typing import NDArray
from torch import Tensor, nn

from chessworth.learning.lookup import Lookup
from chessworth.studies.endgames.method.batch import Batch
from chessworth.studies.endgames.method.features import PLANES, piece_squares
from chessworth.studies.endgames.method.piece_nets import GraphNet, PieceNet
from chessworth.studies.endgames.method.signals import FeatureNet, HeadsNet, MixtureNet


class PlainNet(nn.Module):
    """The paper's net: an input for each side, kind and square; ReLU layers; a sigmoid."""

    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.first = Lookup(PLANES, width)
        self.hidden = nn.ModuleList(nn.Linear(width, width) for _ in range(depth - 1))
        self.last = nn.Linear(width, 1)

    @staticmethod
    def encode(batch: Batch) -> tuple[NDArray[Any], ...]:
        return (piece_squares(batch.positions),)

    def forward(self, indices: Tensor) -> Tensor:
        units = self.first(indices).relu_()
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
