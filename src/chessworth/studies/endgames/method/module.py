"""The endgame study's LightningModule and LightningDataModule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from torch import nn

from chessworth.board.position import COLUMNS, from_frame, piece_count
from chessworth.compute.errors import ChessworthError
from chessworth.games.split import PARTS
from chessworth.lab.datasets import stored_rows
from chessworth.learning.batch import Batch
from chessworth.learning.data import RowData, Rows
from chessworth.learning.module import Regressor
from chessworth.learning.nets import encoded, optional
from chessworth.studies.endgames.method.features import SLOTS
from chessworth.studies.endgames.method.nets import make_net
from chessworth.studies.endgames.method.routing import assign, choose_cuts, router_values

NEEDED = (*COLUMNS, "score", "group", "split", "walk_adjudicated")
"""The columns of a classified frame that training reads."""


class EndgameModule(Regressor):
    """Predicts the mover's expected score. It logs `train_mse`, `val_mse` and `test_mse`.

    `net` is a `torch.nn.Module`, a list of them for an ensemble, or a name as in params.yaml, which
    is made `members` times with `options` (and `width` and `depth`, if it is built in). The default
    is the plain net, unless a subclass has a `forward` of its own.
    """

    def __init__(
        self,
        net: nn.Module | Sequence[nn.Module] | str | None = None,
        *,
        options: Mapping[str, Any] | None = None,
        width: int = 64,
        depth: int = 2,
        members: int = 1,
        learning_rate: float | None = None,
        weight_decay: float | None = None,
        schedule: str | None = None,
    ) -> None:
        super().__init__((), learning_rate, weight_decay, schedule)
        self.save_arguments(net)
        if net is None and type(self).forward is not Regressor.forward:
            return
        if net is None or isinstance(net, str):
            net = [
                make_net(net or "plain", {**(options or {})}, width, depth) for _ in range(members)
            ]
        self.nets.extend([net] if isinstance(net, nn.Module) else net)


@dataclass(frozen=True)
class EncodedSplit:
    """One part of the split, as one kind of net and one router see it."""

    batch: Batch
    rows: Rows
    values: NDArray[np.float64]
    """The router's numbers."""
    groups: NDArray[np.uint32]

    @classmethod
    def of(cls, classified: pl.DataFrame, split: str, net: nn.Module, router: str | None) -> Self:
        frame = classified.filter(pl.col("split") == split)
        positions = from_frame(frame)
        if frame.is_empty():
            raise ChessworthError(f"The {split} set has no endgames. Add games to ingest.endgames.")
        if piece_count(positions).max() > SLOTS:
            raise ChessworthError(f"The endgame nets take {SLOTS} pieces at most. Drop the rest.")
        walks = frame["walk_adjudicated"].to_numpy()
        batch = Batch(positions, lambda: walks)
        rows = Rows(encoded(net, batch), frame["score"].to_numpy())
        return cls(batch, rows, router_values(router, batch), frame["group"].to_numpy())

    def sample(self, share: float, seed: int) -> NDArray[np.bool_]:
        """The rows of a share of the games: the same for all arms, and within any larger share."""
        games = np.random.default_rng(seed).permutation(np.unique(self.groups))
        return np.isin(self.groups, games[: max(1, round(share * len(games)))])

    def by_member(self, cuts: NDArray[np.float64], chosen: Any = True) -> list[NDArray[np.bool_]]:
        members = assign(self.values, cuts)
        return [chosen & (members == member) for member in range(len(cuts) + 1)]


class EndgameData(RowData):
    """The project's labelled endgames, encoded for the module that the Trainer is given.

    `share` keeps that share of the training games, drawn by `seed`, which also orders the rows.
    With a `router`, its quantiles divide the rows among the module's members. `project` is the
    project's folder; by default the one that the current folder is in.
    """

    def __init__(
        self,
        batch_size: int = 512,
        *,
        seed: int = 0,
        share: float = 1.0,
        router: str | None = None,
        project: str | Path | None = None,
    ) -> None:
        super().__init__(batch_size, seed)
        self.share, self.router, self.project = share, router, project
        self.cuts: NDArray[np.float64] = np.empty(0)
        """The router's numbers at which one member's rows end and the next one's begin."""

    def load(self, stage: str) -> dict[str, list[Rows]]:
        module = self.trainer.lightning_module if self.trainer else nn.Identity()
        nets = module.members if isinstance(module, Regressor) else [module]
        if (len(nets) > 1) != (self.router is not None):
            raise ChessworthError(
                "An ensemble needs both EndgameModule(members=N) and EndgameData(router=NAME)."
            )
        frame = stored_rows("endgames", self.project, NEEDED)
        train, validation, test = (
            EncodedSplit.of(frame, part, nets[0], self.router) for part in PARTS
        )
        chosen = train.sample(self.share, self.seed)
        self.cuts = cuts = choose_cuts(train.values[chosen], validation.values, len(nets))
        masks = train.by_member(cuts, chosen)
        if stage == "fit":
            prepare(nets, train, masks, from_frame(frame.filter(pl.col("split") != "train")))
        return {
            "train": [train.rows.take(mask) for mask in masks],
            "validation": [validation.rows.take(mask) for mask in validation.by_member(cuts)],
            "test": [test.rows.take(mask) for mask in test.by_member(cuts)],
        }


def prepare(
    nets: Sequence[nn.Module],
    train: EncodedSplit,
    masks: list[NDArray[np.bool_]],
    held_out: NDArray[Any],
) -> None:
    """Show each net that asks its training positions, and those that it must not learn from."""
    for net, mask in zip(nets, masks, strict=False):
        if hook := optional(net, "prepare"):
            hook(train.batch.take(mask), held_out)
