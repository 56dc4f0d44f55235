"""Nets that pass messages between embeddings of the pieces."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from chessworth.board.position import Positions
from chessworth.compute.executors import core_count
from chessworth.evaluators.exact import Syzygy
from chessworth.learning.batch import Batch
from chessworth.learning.lookup import ABSENT, Lookup
from chessworth.studies.endgames.method.features import FACTS, piece_facts
from chessworth.studies.endgames.method.neighbours import Chances, Neighbours
from chessworth.studies.endgames.method.races import RACE_FACTS, race_facts

ROLES = 4
FACT_COLUMNS = {
    "squares": np.s_[0:3:2],
    "tactics": np.s_[3:11],
    "pairs": np.s_[11:39],
    "races": np.s_[39:],
}
"""The groups of `GraphNet`'s facts: the columns of `piece_facts`, and then of `race_facts`."""
PARTS = (*FACT_COLUMNS, "messages", "neighbours")
"""What `GraphNet` can go without, for an ablation."""
ROWS_A_THREAD = 100


def _piece_facts(positions: Positions) -> tuple[NDArray[Any], NDArray[Any]]:
    """On local threads: `run_shards` would send these milliseconds of work to Dask."""
    threads = min(core_count(), len(positions) // ROWS_A_THREAD)
    if threads < 2:
        return piece_facts(positions)
    first, *others = np.array_split(positions, threads)
    with ThreadPoolExecutor(len(others)) as pool:
        later = pool.map(piece_facts, others)
        facts, roles = zip(piece_facts(first), *later, strict=True)
    return np.concatenate(facts), np.concatenate(roles)


class PieceNet(nn.Module):
    """An embedding of each piece's facts, `depth` rounds of message passing, and a readout."""

    INPUTS = FACTS
    DROPPED = 0.4
    """The share of facts hidden in training, so that no rare one comes to stand for a game."""

    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.facts = Lookup(self.INPUTS, width)
        self.own = nn.ModuleList(nn.Linear(width, width) for _ in range(depth))
        self.others = nn.ModuleList(nn.Linear(ROLES * width, width) for _ in range(depth))
        self.head = nn.Sequential(
            nn.Linear(ROLES * width, 2 * width), nn.ReLU(), nn.Linear(2 * width, 2)
        )

    def encode(self, batch: Batch) -> tuple[NDArray[Any], ...]:
        return _piece_facts(batch.positions)

    def chances(self, facts: Tensor, roles: Tensor) -> Tensor:
        """Shape (n, 2): of at least a draw, and of a win. Their mean can rest at ½."""
        pieces = self.facts(facts.flatten(0, 1)).relu_().unflatten(0, roles.shape)
        each_role = torch.arange(ROLES, device=roles.device)[:, None]
        pool = (roles[:, None] == each_role).to(pieces.dtype)  # (n, ROLES, SLOTS)
        for own, others in zip(self.own, self.others, strict=True):
            board = others((pool @ pieces).flatten(1))
            pieces = pieces + (own(pieces) + board[:, None]).relu_()
        return self.head((pool @ pieces).flatten(1)).sigmoid()

    def forward(self, facts: Tensor, roles: Tensor, *unused: Tensor) -> Tensor:
        if self.training:
            hidden = torch.rand(facts.shape, device=facts.device) < self.DROPPED
            facts = facts.masked_fill(hidden, ABSENT)
        return self.chances(facts, roles).mean(dim=1)


class GraphNet(PieceNet):
    """The piece net with facts about races, which also learns from each batch's neighbours.

    `without` names one or more of PARTS. `tables` is a folder of Syzygy tables, which then label
    the neighbours that they cover. Only training reads it.
    """

    INPUTS = FACTS + RACE_FACTS
    DROPPED = 0.2
    REPLAYS = 2
    """A step also repeats the neighbours of so many of the epoch's steps, as they cost much."""
    REMEMBERED = 200
    """The most steps whose neighbours are kept for that."""

    warm_up: Tensor

    def __init__(
        self, width: int, depth: int, without: str | Sequence[str] = (), tables: str | None = None
    ) -> None:
        self.without = {without} if isinstance(without, str) else set(without)
        if not self.without <= set(PARTS):
            raise ValueError(f"`without` takes {', '.join(PARTS)}")
        super().__init__(width, 0 if "messages" in self.without else depth)
        self.tables = tables
        # The rows still to see before the net's judgement is used: one epoch's.
        self.register_buffer("warm_up", torch.tensor(0))
        self._neighbours: Neighbours | None = None
        self._recent: list[tuple[Tensor, ...]] = []

    def _facts(self, positions: Positions) -> tuple[NDArray[Any], NDArray[Any]]:
        (facts, roles), races = _piece_facts(positions), race_facts(positions)
        facts = np.concatenate([facts, np.where(races == ABSENT, races, races + FACTS)], axis=2)
        for group in self.without.intersection(FACT_COLUMNS):
            facts[..., FACT_COLUMNS[group]] = ABSENT
        return facts, roles

    def _tensors(self, *arrays: NDArray[Any]) -> tuple[Tensor, ...]:
        return tuple(torch.from_numpy(array).to(self.warm_up.device) for array in arrays)

    def _judge(self, positions: Positions) -> Chances:
        with torch.no_grad():
            return self.chances(*self._tensors(*self._facts(positions))).float().cpu().numpy()

    def encode(self, batch: Batch) -> tuple[NDArray[Any], ...]:
        return (*self._facts(batch.positions), batch.positions.view(np.int64))

    def prepare(self, train: Batch, held_out: Positions) -> None:
        if "neighbours" not in self.without:
            tables = Syzygy(Path(self.tables).expanduser()) if self.tables else None
            self._neighbours = Neighbours(train.positions, held_out, tables)
            self.warm_up.fill_(len(train))

    def train(self, mode: bool = True) -> Self:
        # Validation ends an epoch. With nothing carried over, a checkpoint resumes exactly.
        self._recent.clear()
        return super().train(mode)

    def loss(self, inputs: tuple[Tensor, ...], targets: Tensor) -> Tensor:
        """The squared error of the batch and of its neighbours, for each row of the batch."""
        facts, roles, packed = inputs
        parts: list[tuple[Tensor, ...]] = [(facts, roles, targets)]
        if self.warm_up > 0:
            self.warm_up -= len(targets)
        elif self._neighbours:
            positions, scores = packed.cpu().numpy().view(np.uint64), targets.float().cpu().numpy()
            seed = int(torch.randint(2**62, ()))
            found, values = self._neighbours.around(positions, scores, self._judge, seed)
            fresh = self._tensors(*self._facts(found), values.mean(axis=1))
            self._recent = [*self._recent[1 - self.REMEMBERED :], fresh]
            steps = torch.randint(len(self._recent), (self.REPLAYS,)).tolist()
            parts += [fresh, *(self._recent[step] for step in steps)]
        facts, roles, wanted = map(torch.cat, zip(*parts, strict=True))
        return (self(facts, roles) - wanted).square().sum() / len(targets)
