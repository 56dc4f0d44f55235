"""Training the paper's endgame net, against the same net in Lightning on dense rows.

The baseline is the textbook way: a TensorDataset of ready-made rows, a shuffling DataLoader, and
automatic optimisation, with logging, checkpoints and the progress bar off. Ours also pays for
encoding the positions and for validation.
"""

import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset

from benchmarks.endings import starter_endings
from benchmarks.measure import Result, rate
from chessworth.learning.inference import one_thread
from chessworth.learning.settings import Hardware, Training
from chessworth.learning.training import Rows, fit, quiet_lightning
from chessworth.studies.endgames.method.features import PLANES, piece_squares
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

    def ours() -> int:
        rows = Rows(PlainNet.encode(positions), scores)
        validation = rows.take(np.arange(VALIDATION))
        result = fit(PlainNet(64, 2), rows, validation, TRAINING, Hardware(), seed=0)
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
        return {"training": Result(rate(ours), rate(baseline), "positions/s", at_least=5)}
