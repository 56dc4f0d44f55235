"""The context study: one-ply labels in blocks, and training `nnue`.

The labels' baseline clears the engine for every position. Both count the engines' CPU time, and
write to an empty store. The training's baseline is the same net as a plain Lightning module, on
ready-made dense inputs from a shuffling DataLoader, with logging, checkpoints and the progress bar
off. Ours also pays for reading and encoding the positions, for its dearer loss, for validation, and
for keeping the best weights.
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil
import pytorch_lightning as pl
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset

from benchmarks.measure import STARTER, Result, rate
from chessworth.board.position import Positions, from_frame
from chessworth.evaluators.engine import Engine
from chessworth.games.reading import read_games
from chessworth.games.settings import GameFilter
from chessworth.labelled.shards import ROW, write_shards
from chessworth.learning.batch import Batch
from chessworth.learning.hardware import quiet_lightning
from chessworth.learning.nets import one_thread
from chessworth.learning.settings import Hardware
from chessworth.learning.training import fit
from chessworth.search.shipped.named import load_net
from chessworth.search.table import middlegame_share
from chessworth.studies.arena.method.labels import families
from chessworth.studies.context.dataset import for_mover
from chessworth.studies.context.module import ContextData, ContextModule
from chessworth.studies.context.nets import king_on_the_left
from chessworth.studies.context.settings import ContextArm

LABELS, TRAINING_ROWS, HELD_OUT_ROWS = 60_000, 100_000, 10_000
TURNS = 10
"""The two ways of labelling take turns, so that a slow spell of the machine falls on both."""
ARM = ContextArm(max_epochs=4)


def _cpu_seconds() -> float:
    engines = sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())
    return time.process_time() + engines


def _labelling(positions: Positions, folder: Path) -> Result:
    def seconds(evaluate: Callable[[Positions], object], turn: Positions) -> float:
        start = _cpu_seconds()
        evaluate(turn)
        return _cpu_seconds() - start

    engine = Engine(nodes=1, store=folder / "labels.sqlite")
    engine.evaluate(positions[-200:])  # start the engines and load the kernels
    one_by_one = in_blocks = 0.0
    for turn in np.split(positions[:LABELS], TURNS):
        one_by_one += seconds(engine.evaluate, turn)
        in_blocks += seconds(engine.evaluate_in_blocks, turn)
    return Result(LABELS / in_blocks, LABELS / one_by_one, "labels/CPU s", at_least=3.5)


class _Dense(pl.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Linear(768, 2)
        self.features = nn.Linear(768, ARM.width)
        self.outputs = nn.Linear(2 * ARM.width, 2)

    def training_step(self, batch: list[Tensor]) -> Tensor:
        plain, movers, opponents, share, targets = batch
        both = torch.cat([self.features(movers), self.features(opponents)], dim=1)
        middlegame, endgame = (self.table(plain) + self.outputs(both.clamp(0, 1) ** 2)).unbind(1)
        return nn.functional.huber_loss(torch.lerp(endgame, middlegame, share), targets)

    def configure_optimizers(self) -> torch.optim.AdamW:
        return torch.optim.AdamW(self.parameters(), ARM.learning_rate)


def _dense_rows(positions: Positions, pawns: np.ndarray) -> TensorDataset:
    planes = torch.tensor(Batch(positions).planes)
    views = planes, king_on_the_left(planes), king_on_the_left(planes.roll(6, dims=1).flip(2))
    numbers = middlegame_share(positions), for_mover(pawns, positions)
    return TensorDataset(
        *(view.flatten(1) for view in views), *(torch.tensor(each).float() for each in numbers)
    )


def _training(positions: Positions, folder: Path) -> Result:
    rows = np.zeros(TRAINING_ROWS + 2 * HELD_OUT_ROWS, ROW)
    rows["position"] = positions[: len(rows)]
    rows["pawns"] = load_net().evaluate(positions[: len(rows)]).pawns
    parts = np.split(rows, [TRAINING_ROWS, TRAINING_ROWS + HELD_OUT_ROWS])
    write_shards(folder, zip(("train", "validation", "test"), parts, strict=True))
    dataset = _dense_rows(positions[:TRAINING_ROWS], parts[0]["pawns"])

    def ours() -> int:
        data = ContextData(ARM.batch_size, folder=folder)
        return len(fit(ContextModule(), data, ARM, Hardware(), seed=0).curves) * TRAINING_ROWS

    def baseline() -> int:
        trainer = pl.Trainer(
            accelerator="cpu",
            max_epochs=ARM.max_epochs,
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        trainer.fit(_Dense(), DataLoader(dataset, ARM.batch_size, shuffle=True))
        return trainer.current_epoch * TRAINING_ROWS

    with one_thread(), quiet_lightning():
        return Result(rate(ours), rate(baseline, repeats=2), "positions/s", at_least=5)


def run() -> dict[str, Result]:
    games = read_games([STARTER / "masters.pgn.zst"], GameFilter(max_games=600))[1]
    roots = from_frame(games.filter(games["ply"] > 10))
    positions, _ = families(roots, size=4, plies=4, thinned=0.4, seed=0)
    with tempfile.TemporaryDirectory() as name:
        return {
            "labels_in_blocks": _labelling(positions, Path(name)),
            "training_nnue": _training(positions, Path(name)),
        }
