"""Training the paper's endgame net, and four of them, against Lightning on dense rows.

The baseline is the textbook way for one net: a TensorDataset of ready-made rows, a shuffling
DataLoader, and automatic optimisation, with logging, checkpoints and the progress bar off. Ours
also pays for encoding the positions, for validation, for `self.log` by epoch, and for keeping the
best weights. The ensemble's members each get a quarter of the rows, in batches of the same size.
"""

from functools import partial

import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset

from benchmarks.endings import starter_endings
from benchmarks.measure import Result, rate
from chessworth.learning.batch import Batch
from chessworth.learning.data import Rows
from chessworth.learning.hardware import quiet_lightning
from chessworth.learning.nets import one_thread
from chessworth.learning.settings import Hardware, Training
from chessworth.learning.training import fit
from chessworth.studies.endgames.method.features import PLANES, piece_squares
from chessworth.studies.endgames.method.module import EndgameData, EndgameModule
from chessworth.studies.endgames.method.nets import PlainNet

POSITIONS, VALIDATION = 36_000, 4_500
TRAINING = Training(batch_size=512, max_epochs=12, patience=12)


class _Dense(pl.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        hidden = (nn.Linear(PLANES, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU())
        self.net = nn.Sequential(*hidden, nn.Linear(64, 1), nn.Sigmoid())

    def training_step(self, batch: list[Tensor]) -> Tensor:
        return nn.functional.mse_loss(self.net(batch[0]).squeeze(1), batch[1])

    def configure_optimizers(self) -> torch.optim.Adam:
        return torch.optim.Adam(self.parameters(), TRAINING.learning_rate)


def run() -> dict[str, Result]:
    positions, scores = starter_endings(POSITIONS)
    dense = np.zeros((POSITIONS, PLANES + 1), np.float32)  # padding goes in the last column
    np.put_along_axis(dense, piece_squares(positions), 1, axis=1)
    dataset = TensorDataset(torch.tensor(dense[:, :PLANES]), torch.tensor(scores))

    def ours(members: int) -> int:
        rows = Rows(PlainNet.encode(Batch(positions)), scores)
        train, validation = (
            [rows.take(part) for part in np.array_split(np.arange(count), members)]
            for count in (POSITIONS, VALIDATION)
        )
        data = EndgameData.of(train=train, validation=validation, batch_size=TRAINING.batch_size)
        result = fit(EndgameModule(members=members), data, TRAINING, Hardware(), seed=0)
        return len(result.curves) * POSITIONS

    def baseline() -> int:
        trainer = pl.Trainer(
            accelerator="cpu",
            max_epochs=TRAINING.max_epochs,
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        trainer.fit(_Dense(), DataLoader(dataset, TRAINING.batch_size, shuffle=True))
        return trainer.current_epoch * POSITIONS

    with one_thread(), quiet_lightning():
        textbook = rate(baseline)
        return {
            name: Result(rate(partial(ours, members)), textbook, "positions/s", at_least=target)
            for name, members, target in (("training", 1, 2), ("training_ensemble", 4, 3.5))
        }
