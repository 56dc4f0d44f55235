"""What a saved model's folder says about its training, so that it can be compared anywhere."""

import dataclasses
import io
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from chessworth.board.position import Positions
from chessworth.board.symmetry import mirror_keys
from chessworth.compute.atomic import to_json
from chessworth.compute.errors import ChessworthError
from chessworth.learning.saved import damaged

FORMAT_VERSION = 1
RECORD, TRAINED_ON = "training.json", "trained-on.npy"

_BITS_A_POSITION, _PROBES = 12, 4
"""With these, the filter wrongly claims about one position in 150."""


@dataclass(frozen=True)
class TrainingRecord:
    arm: str
    params: dict[str, Any]
    code: dict[str, str]
    """The digest of each source file and plug-in that the training ran."""
    data: str
    """The dataset's hash."""
    seed: int
    """That of the model which was kept."""
    val_mse_by_seed: list[float]
    curves: list[dict[str, float]]
    """`epoch`, `train_mse` and `val_mse` of the model which was kept."""

    def to_bytes(self) -> bytes:
        return (to_json({"format": FORMAT_VERSION, **dataclasses.asdict(self)}) + "\n").encode()

    @classmethod
    def load(cls, folder: Path, name: str | None = None) -> Self:
        """`name` is what the user calls the model."""
        if not (folder / RECORD).is_file():
            raise ChessworthError(
                f"{name or folder} does not record what it trained on, as models before 0.3.0 did "
                "not. Train it again with `dvc repro`."
            )
        try:
            fields = json.loads((folder / RECORD).read_bytes())
            if fields.pop("format") > FORMAT_VERSION:
                raise ChessworthError(f"{name or folder} has a newer format. Upgrade chessworth.")
            return cls(**fields)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise damaged(folder, error) from error


def _probes(positions: Positions, size: int) -> Iterable[tuple[NDArray[Any], NDArray[np.uint8]]]:
    """For each hash function, every position's byte in a filter of `size` bytes, and its bit."""
    keys = mirror_keys(positions)
    stride = (keys >> np.uint64(32)) | np.uint64(1)
    for probe in range(_PROBES):
        byte, bit = np.divmod((keys + np.uint64(probe) * stride) % np.uint64(8 * size), 8)
        yield byte, np.uint8(1) << bit.astype(np.uint8)


def bloom_filter(parts: Callable[[], Iterable[Positions]]) -> bytes:
    """The file TRAINED_ON: a Bloom filter of positions and their mirror images."""
    count = sum(len(positions) for positions in parts())
    bits = np.zeros(1 + count * _BITS_A_POSITION // 8, np.uint8)
    for positions in parts():
        for byte, bit in _probes(positions, len(bits)):
            np.bitwise_or.at(bits, byte, bit)
    np.save(file := io.BytesIO(), bits, allow_pickle=False)
    return file.getvalue()


def may_have_trained_on(folder: Path, positions: Positions) -> NDArray[np.bool_]:
    """True for every position of the model's training split, and for very few others."""
    try:
        bits = np.load(folder / TRAINED_ON, allow_pickle=False)
    except (OSError, EOFError, ValueError) as error:
        raise damaged(folder, error) from error
    return np.all([bits[byte] & bit for byte, bit in _probes(positions, len(bits))], axis=0)
