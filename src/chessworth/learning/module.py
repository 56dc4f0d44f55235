"""The LightningModule that trains one net, or the members of an ensemble side by side."""

import inspect
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar

import pytorch_lightning as pl
import torch
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from chessworth.learning.data import Pair, Step
from chessworth.learning.nets import optional

LOG_EVERY = 128
"""A call of `self.log` costs a third of a small net's step, so steps are logged in groups."""
MSE_EVERY = 8
"""Under a net's own loss, `train_mse` needs a second forward pass. One step in so many gets it."""


OPTIMISER = {"learning_rate": 0.001, "weight_decay": 0.0, "schedule": "constant"}
"""The hyperparameters of `configure_optimizers`, with their defaults."""


def member_metric(name: str, member: int) -> str:
    return f"member_{member + 1}/{name}"


class Regressor(pl.LightningModule):
    """AdamW on the MSE. It logs `train_mse`, `val_mse` and `test_mse` by epoch.

    A net's `forward(*inputs)` gives shape (n,). Its `loss(inputs, targets)`, if it has one,
    replaces the MSE in training, and its `penalty()` is added. A subclass with its own layers and
    `forward` passes no nets, and is then its own net.
    """

    wraps_nets = True
    DEFAULTS: ClassVar[Mapping[str, Any]] = OPTIMISER

    def __init__(
        self,
        nets: Iterable[nn.Module] = (),
        learning_rate: float | None = None,
        weight_decay: float | None = None,
        schedule: str | None = None,
    ) -> None:
        super().__init__()
        self.nets = nn.ModuleList(nets)
        self._unlogged: dict[str, list[tuple[Tensor, int]]] = defaultdict(list)
        values = zip(OPTIMISER, (learning_rate, weight_decay, schedule), strict=True)
        self._given = {name: value for name, value in values if value is not None}
        self.hparams.update({**self.DEFAULTS, **self._given})

    def own_hparams(self) -> dict[str, Any]:
        """The optimiser's hyperparameters that were given to this module, or set on it since."""
        return {
            name: self.hparams[name]
            for name, default in self.DEFAULTS.items()
            if name in self._given or self.hparams[name] != default
        }

    def save_arguments(self, net: object) -> None:
        """Keep the caller's arguments for `load_from_checkpoint`; `net` only if it is a name."""
        caller = inspect.stack(0)[1].frame
        self.save_hyperparameters(ignore=[] if isinstance(net, str) else ["net"], frame=caller)
        unset = {name for name in OPTIMISER if self.hparams.get(name) is None}
        self.hparams.update({name: self.DEFAULTS[name] for name in unset} | self._given)

    @property
    def members(self) -> list[nn.Module]:
        """What is trained: each net of an ensemble, or else this module as a whole."""
        return list(self.nets) if len(self.nets) > 1 else [self]

    def forward(self, *inputs: Tensor) -> Tensor:
        if len(self.nets) > 1:
            raise TypeError("An ensemble has no single output. Call a member: `module.nets[0]`.")
        return self.nets[0](*inputs)

    def mse(self, predictions: Tensor, targets: Tensor) -> Tensor:
        """What is logged, and without a net's own `loss` minimised."""
        if predictions.shape != targets.shape:  # torch would broadcast (n, 1) against (n,)
            raise ValueError(f"The net gave shape {tuple(predictions.shape)}. It must give (n,).")
        return mse_loss(predictions.to(targets.dtype), targets)

    def _pairs(self, batch: Step) -> Iterator[tuple[int, nn.Module, Pair]]:
        if not isinstance(batch, dict):
            yield 0, self, batch
            return
        for member, pair in batch.items():
            yield member, self.nets[member], pair

    def training_step(self, batch: Step, batch_idx: int) -> Tensor:
        losses = []
        if batch_idx == 0:
            self._unlogged.clear()
        for _, net, (inputs, targets) in self._pairs(batch):
            if own_loss := optional(net, "loss"):
                loss = own_loss(inputs, targets)
                self._unlogged["train_loss"].append((loss.detach(), len(targets)))
                if batch_idx % MSE_EVERY == 0 and targets.ndim == 1:
                    with torch.no_grad():
                        mse = self.mse(net(*inputs), targets)
                    self._unlogged["train_mse"].append((mse, len(targets)))
            else:
                loss = self.mse(net(*inputs), targets)
                self._unlogged["train_mse"].append((loss.detach(), len(targets)))
            penalty = optional(net, "penalty")
            losses.append(loss + penalty() if penalty else loss)
        if batch_idx % LOG_EVERY == 0 or batch_idx + 1 == self.trainer.num_training_batches:
            while self._unlogged:
                self._log_mean(*self._unlogged.popitem())
        # The members share no weights, so each gets the gradient of its own loss.
        return sum(losses[1:], losses[0])

    def _log_mean(self, name: str, means: list[tuple[Tensor, int]], prog_bar: bool = False) -> None:
        """Add the means of some batches, with their sizes, to the epoch's mean."""
        values, sizes = torch.stack([mean for mean, _ in means]), [size for _, size in means]
        mean = (values.float() * torch.tensor(sizes, device=values.device)).sum() / sum(sizes)
        self.log(
            name,
            mean,
            prog_bar,
            on_step=False,
            on_epoch=True,
            batch_size=sum(sizes),
            sync_dist=True,
        )

    def _evaluate(self, batch: Step, name: str) -> None:
        errors = {
            member: (self.mse(net(*inputs), targets), len(targets))
            for member, net, (inputs, targets) in self._pairs(batch)
        }
        self._log_mean(name, list(errors.values()), prog_bar=True)
        for member, error in errors.items() if isinstance(batch, dict) else ():
            self._log_mean(member_metric(name, member), [error])

    def validation_step(self, batch: Step, batch_idx: int) -> None:
        self._evaluate(batch, "val_mse")

    def test_step(self, batch: Step, batch_idx: int) -> None:
        self._evaluate(batch, "test_mse")

    def configure_optimizers(self) -> OptimizerLRScheduler:
        optimiser = torch.optim.AdamW(
            self.parameters(),
            self.hparams["learning_rate"],
            weight_decay=self.hparams["weight_decay"],
            # Lightning cannot clip the gradients of a fused optimiser under 16-bit loss scaling.
            fused=not self.trainer.gradient_clip_val,
        )
        if self.hparams["schedule"] == "constant":
            return optimiser
        steps, warmup = self.trainer.estimated_stepping_batches, self.trainer.num_training_batches

        def factor(step: int) -> float:
            return min(1, 0.1 + step / warmup) * (1 + math.cos(math.pi * step / steps)) / 2

        scheduler = torch.optim.lr_scheduler.LambdaLR(optimiser, factor)
        return {
            "optimizer": optimiser,
            "lr_scheduler": {"scheduler": scheduler, "interval": "step"},
        }

    def transfer_batch_to_device(
        self, batch: Any, device: torch.device, dataloader_idx: int
    ) -> Any:
        if device.type == "cpu":
            return batch
        return super().transfer_batch_to_device(batch, device, dataloader_idx)
