"""The built-in nets: a tapered table, and that table with a residual that sees the whole board.

Both give the mover's advantage in pawns. They train on lists of occupied squares, which is many
times faster than on planes, and also take planes, as any other context net does.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from chessworth.board.attacks import load, side, whites_turn
from chessworth.board.bits import ONE, lowest
from chessworth.board.position import KINGS, Positions, piece_count
from chessworth.compute.kernels import kernel
from chessworth.evaluators.protocol import Evaluation
from chessworth.evaluators.rules import RuledEvaluator
from chessworth.learning.batch import Batch
from chessworth.learning.lookup import ABSENT, lookup_sum
from chessworth.learning.nets import encoded, load_weights, make_net, predict
from chessworth.learning.plugins import is_plugin, require_unchanged
from chessworth.learning.saved import SavedModel
from chessworth.search.nnue import FEATURES, WEIGHT_LIMIT
from chessworth.search.table import FULL_PHASE, MATERIAL, PHASE_WEIGHTS
from chessworth.studies.context.dataset import for_mover
from chessworth.studies.context.weights import BASE_SPEED

SLOTS = 32
"""The most pieces on a board."""
ENCODED_AT_ONCE = 8192
PLAIN, MOVER, OPPONENT = range(3)
"""The views of a position: the table's, and those of the two accumulators."""


@kernel
def _views(positions: Positions, slots: int) -> NDArray[np.int16]:
    """Shape (n, 3, slots): the feature of each piece in each view, padded with ABSENT."""
    views = np.full((len(positions), 3, slots), ABSENT, np.int16)
    for index in range(len(positions)):
        row = load(positions, index)
        white = whites_turn(row)
        own = side(row, white)
        # XOR with 56 turns the ranks over, and with 7 the files.
        plain = 0 if white else 56
        mover = plain ^ (7 if lowest(row[KINGS] & own) & 4 else 0)
        opponent = plain ^ 56 ^ (7 if lowest(row[KINGS] & ~own) & 4 else 0)
        slot = 0
        for kind in range(6):
            pieces = positions[index, kind]
            while pieces:
                square = lowest(pieces)
                pieces &= pieces - ONE
                theirs = 0 if own >> np.uint64(square) & ONE else 384
                views[index, PLAIN, slot] = theirs + 64 * kind + (square ^ plain)
                views[index, MOVER, slot] = theirs + 64 * kind + (square ^ mover)
                views[index, OPPONENT, slot] = 384 - theirs + 64 * kind + (square ^ opponent)
                slot += 1
    return views


def king_on_the_left(planes: Tensor) -> Tensor:
    """Mirror the boards whose own king is on files e to h."""
    on_the_right = planes[:, KINGS, :, 4:].sum(dim=(1, 2)) > 0
    return torch.where(on_the_right[:, None, None, None], planes.flip(3), planes)


class TableNet(nn.Module):
    """A value for each piece and square in the middlegame and the endgame, blended by phase."""

    takes_planes = True
    material: Tensor
    phase: Tensor

    def __init__(self) -> None:
        super().__init__()
        # Both start at 0 and add to the classical values, so weight decay pulls towards those.
        self.base = nn.Parameter(torch.zeros(2, 6, 1))
        self.squares = nn.Parameter(torch.zeros(2, 6, 64))
        self.tempo = nn.Parameter(torch.zeros(2))
        self.register_buffer("material", torch.tensor(MATERIAL.values, dtype=torch.float32))
        phase = torch.tensor(PHASE_WEIGHTS * 2).repeat_interleave(64) / FULL_PHASE
        self.register_buffer("phase", phase[:, None], persistent=False)

    @staticmethod
    def encode(batch: Batch) -> tuple[NDArray[np.int16]]:
        slots = piece_count(batch.positions).max(initial=SLOTS)
        return (_views(batch.positions, int(slots)),)

    def _table(self, board: Tensor) -> Tensor:
        """Shape (n, 3): the table's middlegame and endgame sums, and the phase from 0 to 1."""
        own = (self.material + BASE_SPEED * self.base + self.squares).view(2, 6, 8, 8)
        both = torch.cat([own, -own.flip(2)], dim=1).view(2, FEATURES)
        rows = torch.cat([both.T, self.phase], dim=1)
        if board.is_floating_point():
            return board.flatten(1) @ rows
        return lookup_sum(rows, board[:, PLAIN])

    def _residual(self, board: Tensor) -> Tensor:
        return self.tempo

    def forward(self, board: Tensor) -> Tensor:
        """`board` is what `encode` gives, or planes of shape (n, 12, 8, 8)."""
        sums, phase = self._table(board).split(2, dim=1)
        middlegame, endgame = (sums + self._residual(board)).unbind(dim=1)
        share = phase.detach()[:, 0].clamp(max=1)
        return endgame + share * (middlegame - endgame)


class NnueNet(TableNet):
    """The table, plus the residual that `search.nnue` describes, with `width` units a side."""

    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.features = nn.Parameter(0.03 * torch.randn(FEATURES, width))
        self.bias = nn.Parameter(torch.full((width,), 0.3))
        self.outputs = nn.Parameter(0.1 * torch.randn(2, 2 * width))

    def _residual(self, board: Tensor) -> Tensor:
        features = self.features.clamp(-WEIGHT_LIMIT, WEIGHT_LIMIT)
        if board.is_floating_point():
            opposite = board.roll(6, dims=1).flip(2)
            seen = torch.stack([king_on_the_left(board), king_on_the_left(opposite)], dim=1)
            sums = seen.flatten(2) @ features
        else:
            sums = lookup_sum(features, board[:, MOVER:].flatten(0, 1))
        accumulators = sums + self.bias.clamp(-WEIGHT_LIMIT, WEIGHT_LIMIT)
        hidden = nn.functional.hardtanh(accumulators, 0, 1).square()
        return nn.functional.linear(
            hidden.reshape(-1, self.outputs.shape[1]), self.outputs, self.tempo
        )


def context_net(name: str, options: Mapping[str, Any], width: int) -> nn.Module:
    """`table`, `nnue` or a plug-in."""
    sizes: dict[str, Any] = {"width": width} if name == "nnue" else {}
    return make_net(name, options, {"table": TableNet, "nnue": NnueNet}, **sizes)


class TorchEvaluator(RuledEvaluator):
    """Any saved context net as a static evaluator."""

    def __init__(self, model: SavedModel, name: str) -> None:
        reference = model.config["net"]
        plugins = [reference] if is_plugin(reference) else []
        require_unchanged(plugins, model.config["plugins"], name)
        self.name = name
        with torch.random.fork_rng(devices=[]):
            self.net = context_net(reference, model.config["options"], model.config["width"])
        load_weights(self.net, model.weights)
        self.net.eval()

    def movers_pawns(self, positions: Positions) -> NDArray[np.float64]:
        pawns = np.empty(len(positions))
        for start in range(0, len(positions), ENCODED_AT_ONCE):
            rows = slice(start, start + ENCODED_AT_ONCE)
            pawns[rows] = predict(self.net, encoded(self.net, Batch(positions[rows])))
        return pawns

    def evaluate_unfinished(self, positions: Positions) -> Evaluation:
        return Evaluation.of_pawns(for_mover(self.movers_pawns(positions), positions))
