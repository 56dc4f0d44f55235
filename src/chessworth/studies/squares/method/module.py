"""The square study's LightningModule and LightningDataModule."""

from pathlib import Path

import numpy as np
from scipy import sparse
from torch import nn

from chessworth.compute.errors import ChessworthError
from chessworth.games.split import PARTS
from chessworth.lab.datasets import stored_rows
from chessworth.learning.data import RowData, Rows
from chessworth.learning.module import Regressor
from chessworth.studies.squares.method.nets import EMPTY_SLOT, AdjustedNet, PaperNet
from chessworth.studies.squares.method.paper import state_rows
from chessworth.studies.squares.method.sample import Sample


class SquareModule(Regressor):
    """Predicts an evaluation in pawns. It logs `train_mse`, `val_mse` and `test_mse`.

    `net` is `adjusted` (the default, with its ridge penalty `shrinkage`), `paper` (with `width`
    and `depth`), or any `torch.nn.Module`.
    """

    def __init__(
        self,
        net: nn.Module | str | None = None,
        *,
        width: int = 64,
        depth: int = 2,
        shrinkage: float = 100.0,
        learning_rate: float = 0.03,
        weight_decay: float = 0.0,
        schedule: str = "constant",
    ) -> None:
        super().__init__((), learning_rate, weight_decay, schedule)
        self.save_hyperparameters(ignore=[] if isinstance(net, str) else ["net"])
        if isinstance(net, nn.Module):
            self.nets.append(net)
        elif net == "paper":
            self.nets.append(PaperNet(width, depth))
        elif net not in (None, "adjusted"):
            raise ChessworthError(f"There is no method {net!r}. Choose paper or adjusted.")
        elif net or type(self).forward is Regressor.forward:
            self.nets.append(AdjustedNet(shrinkage))

    def setup(self, stage: str) -> None:
        data = getattr(self.trainer, "datamodule", None)
        if stage == "fit" and isinstance(data, RowData):
            for net in self.nets:
                if isinstance(net, AdjustedNet):
                    net.rows = len(data.rows("train")[0])


def training_rows(sample: Sample, method: str) -> Rows:
    if method == "paper":
        states, targets = state_rows(sample)
        return Rows((states,), targets)
    quiet = sample.rows_of(method)
    pieces = sparse.hstack([quiet.white, quiet.black], format="csr")
    counts = np.diff(pieces.indptr)
    slots = np.full((len(quiet), counts.max(initial=0)), EMPTY_SLOT, np.int16)
    slots[np.arange(slots.shape[1]) < counts[:, None]] = pieces.indices
    inputs = (slots, quiet.endgame, quiet.turn.astype(np.float32))
    return Rows(inputs, quiet.pawns.astype(np.float32))


class SquareData(RowData):
    """The project's labelled positions, as the rows of a `method`: by default, the module's.

    Under `paper` a row is one piece. Under `adjusted` it is a quiet position. `project` is the
    project's folder; by default the one that the current folder is in.
    """

    def __init__(
        self,
        batch_size: int = 2048,
        *,
        seed: int = 0,
        method: str | None = None,
        project: str | Path | None = None,
    ) -> None:
        super().__init__(batch_size, seed)
        if method not in (None, "paper", "adjusted"):
            raise ChessworthError(f"There is no method {method!r}. Choose paper or adjusted.")
        self.method, self.project = method, project

    def load(self, stage: str) -> dict[str, list[Rows]]:
        nets = self.trainer.lightning_module.modules() if self.trainer else ()
        papers = any(isinstance(net, PaperNet) for net in nets)
        method = self.method or ("paper" if papers else "adjusted")
        frame = stored_rows("squares", self.project)
        return {
            part: [training_rows(Sample.of(frame.filter(split=part)), method)] for part in PARTS
        }
