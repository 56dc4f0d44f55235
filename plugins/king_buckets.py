"""An example context net: NNUE with king buckets. To train it, add this to params.yaml:

train_context:
  arms:
    buckets: {net: plugins/king_buckets.py:KingBuckets, options: {width: 16}}
"""

import torch
from torch import Tensor, nn

KING = 5
BUCKETS = torch.tensor([0, 0, 1, 1] + [2, 2, 2, 2] + [3, 3, 3, 3] * 6)
"""By the king's rank and its file a to d: castled, in the centre, on the second rank, beyond."""


class KingBuckets(nn.Module):
    """Each side has an accumulator, whose weights depend on where its own king stands."""

    def __init__(self, width: int = 16) -> None:
        super().__init__()
        self.width = width
        # Each bucket only adds to weights that all of them share, so rare buckets learn too.
        self.shared = nn.Linear(768, width)
        self.by_bucket = nn.Linear(768, 4 * width, bias=False)
        self.output = nn.Linear(2 * width, 1)
        self.table = nn.Linear(768, 1, bias=False)
        nn.init.constant_(self.shared.bias, 0.3)
        nn.init.zeros_(self.by_bucket.weight)
        nn.init.zeros_(self.table.weight)
        self.register_buffer("buckets", BUCKETS)
        self.register_buffer("material", torch.tensor([1.0, 3, 3, 5, 9, 0, -1, -3, -3, -5, -9, 0]))

    def accumulator(self, planes: Tensor) -> Tensor:
        """For the side whose pieces come first, mirrored so that its king is on files a to d."""
        on_the_right = planes[:, KING, :, 4:].sum(dim=(1, 2)) > 0
        planes = torch.where(on_the_right[:, None, None, None], planes.flip(3), planes)
        bucket = self.buckets[planes[:, KING, :, :4].flatten(1).argmax(dim=1)]
        chosen = nn.functional.one_hot(bucket, 4)[:, :, None]

        features = planes.flatten(1)
        by_bucket = self.by_bucket(features).unflatten(1, (4, self.width))
        return self.shared(features) + 0.3 * (chosen * by_bucket).sum(dim=1)

    def forward(self, planes: Tensor) -> Tensor:
        """From planes of shape (n, 12, 8, 8), the mover's advantage in pawns, shape (n,)."""
        opponents_view = planes.roll(6, dims=1).flip(2)
        both = torch.cat([self.accumulator(planes), self.accumulator(opponents_view)], dim=1)
        positional = self.output(both.clamp(0, 1).square()) + self.table(planes.flatten(1))
        return planes.sum(dim=(2, 3)) @ self.material + positional.squeeze(1)
