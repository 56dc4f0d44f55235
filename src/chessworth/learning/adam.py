"""AdamW steps without the wrappers, which take a third of the time of a step of a small net."""

import torch
from torch import Tensor


def _laid_out_like(weights: Tensor, gradient: Tensor) -> Tensor:
    """The kernel walks through memory and ignores strides."""
    same = gradient.stride() == weights.stride()
    return gradient if same else torch.empty_like(weights).copy_(gradient)


class BareAdamW:
    """Calls the kernel of a fused `torch.optim.AdamW` directly, and gives the same weights.

    It knows nothing of other devices or of loss scaling.
    """

    def __init__(self, optimiser: torch.optim.Optimizer) -> None:
        (self.group,) = optimiser.param_groups
        self.weights: list[Tensor] = [w for w in self.group["params"] if w.requires_grad]
        self.means = [torch.zeros_like(weights) for weights in self.weights]
        self.squares = [torch.zeros_like(weights) for weights in self.weights]
        self.steps = torch.zeros((), device=self.weights[0].device)

    def descend(self, loss: Tensor) -> None:
        gradients = torch.autograd.grad(loss, self.weights, materialize_grads=True)
        self.steps += 1
        with torch.no_grad():
            torch._fused_adamw_(
                self.weights,
                [_laid_out_like(*pair) for pair in zip(self.weights, gradients, strict=True)],
                self.means,
                self.squares,
                [],
                [self.steps] * len(self.weights),
                lr=self.group["lr"],
                beta1=self.group["betas"][0],
                beta2=self.group["betas"][1],
                weight_decay=self.group["weight_decay"],
                eps=self.group["eps"],
                amsgrad=False,
                maximize=False,
            )
