"""An example net: a small CNN with a win/draw/loss head. To train it, add this to params.yaml:

train_endgames:
  arms:
    cnn: {net: plugins/cnn.py:Cnn, options: {channels: 8}}
"""

import torch
from torch import Tensor, nn


class Cnn(nn.Module):
    def __init__(self, channels: int = 8) -> None:
        super().__init__()
        self.logits = nn.Sequential(
            nn.Conv2d(12, channels, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(channels, channels, 3, padding=1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(64 * channels, 3),  # loss, draw and win, for the side to move
        )

    def forward(self, planes: Tensor) -> Tensor:
        """From planes of shape (n, 12, 8, 8), the mover's expected score, shape (n,)."""
        _, draw, win = self.logits(planes).softmax(dim=1).unbind(dim=1)
        return win + draw / 2

    def loss(self, inputs: tuple[Tensor, ...], targets: Tensor) -> Tensor:
        """Cross-entropy in place of the MSE. The targets are 0, ½ or 1."""
        results = torch.round(2 * targets).long()
        return nn.functional.cross_entropy(self.logits(*inputs), results)
