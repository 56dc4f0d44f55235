"""How a net is shaped and trained, and on what hardware."""

import math
from typing import Literal

from pydantic import Field

from chessworth.compute.settings import Settings


class Training(Settings):
    """The params of one net. A sweep may search any of them."""

    learning_rate: float = Field(default=0.001, gt=0)
    """Adam's step size."""
    weight_decay: float = Field(default=0.0, ge=0)
    """Decoupled weight decay, as in AdamW."""
    batch_size: int = Field(default=512, ge=1)
    """Rows in an optimiser step."""
    width: int = Field(default=64, ge=2)
    """Units in the first hidden layer."""
    depth: int = Field(default=2, ge=1)
    """Hidden layers."""
    max_epochs: int = Field(default=30, ge=1)
    """The most passes over the training rows."""
    patience: int = Field(default=3, ge=1)
    """Epochs without a better validation MSE before training stops."""
    schedule: Literal["constant", "cosine"] = "constant"
    """Keep the learning rate, or raise it during the first epoch and lower it to 0 by the last."""

    def rate_at(self, epochs: float) -> float:
        """The learning rate after this many passes over the training rows."""
        if self.schedule == "constant":
            return self.learning_rate
        decay = (1 + math.cos(math.pi * epochs / self.max_epochs)) / 2
        return self.learning_rate * min(1, 0.1 + epochs) * decay


class Hardware(Settings):
    """The `hardware` section, passed to Lightning's Trainer."""

    accelerator: Literal["cpu", "gpu", "cuda", "mps", "auto"] = "cpu"
    """The kind of device."""
    devices: int = Field(default=1, ge=1)
    """How many of them."""
    precision: Literal["32-true", "64-true", "bf16-mixed", "16-mixed"] = "32-true"
    """Lightning's name for the floating-point precision."""
    strategy: str = "auto"
    """Lightning's name for the way to spread training over devices."""
