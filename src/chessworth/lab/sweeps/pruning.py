"""Optuna's pruning as a Lightning callback, on any number of devices.

optuna-integration's is for the `lightning` package, whose classes do not mix with these.
"""

import pytorch_lightning as pl

from chessworth.lab.sweeps.trials import TrackedTrial


class Pruning(pl.Callback):
    def __init__(self, trial: TrackedTrial) -> None:
        self._trial = trial

    def on_validation_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if trainer.sanity_checking:
            return
        mse = float(trainer.callback_metrics["val_mse"])
        pruned = trainer.is_global_zero and self._trial.report(trainer.current_epoch, mse)
        if trainer.strategy.broadcast(pruned):
            trainer.should_stop = True
