"""The endgame nets. Each gives the mover's expected score, shape (n,), for what `encode` gives."""

from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from chessworth.learning.lookup import Lookup
from chessworth.studies.endgames.method.batch import Batch
from chessworth.studies.endgames.method.features import FACTS, PLANES, piece_facts, piece_squares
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


class PieceNet(nn.Module):
    """`depth` rounds of message passing between piece embeddings, pooled by side and role."""

    ROLES = 4
    DROPPED = 0.4
    """The share of facts hidden in training, so that no rare one comes to stand for a game."""

    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.facts = Lookup(FACTS, width)
        self.own = nn.ModuleList(nn.Linear(width, width) for _ in range(depth))
        self.others = nn.ModuleList(nn.Linear(self.ROLES * width, width) for _ in range(depth))
        self.head = nn.Sequential(
            nn.Linear(self.ROLES * width, 2 * width), nn.ReLU(), nn.Linear(2 * width, 2)
        )

    @staticmethod
    def encode(batch: Batch) -> tuple[NDArray[Any], ...]:
        return piece_facts(batch.positions)

    def forward(self, facts: Tensor, roles: Tensor) -> Tensor:
        if self.training:
            facts = facts.masked_fill(
                torch.rand(facts.shape, device=facts.device) < self.DROPPED, -1
            )
        pieces = self.facts(facts.flatten(0, 1)).relu_().unflatten(0, roles.shape)
        each_role = torch.arange(self.ROLES, device=roles.device)[:, None]
        pool = (roles[:, None] == each_role).to(pieces.dtype)  # (n, ROLES, SLOTS)
        for own, others in zip(self.own, self.others, strict=True):
            board = others((pool @ pieces).flatten(1))
            pieces = pieces + (own(pieces) + board[:, None]).relu_()
        # The chances of at least a draw and of a win. Their mean can rest at ½, as draws need.
        return self.head((pool @ pieces).flatten(1)).sigmoid().mean(dim=1)


NETS: dict[str, type[nn.Module]] = {
    "plain": PlainNet,
    "pieces": PieceNet,
    "features": FeatureNet,
    "heads": HeadsNet,
    "mixture": MixtureNet,
}
