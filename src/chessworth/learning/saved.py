"""Saved models: a folder with model.json and weights.npz. Nothing in it is a pickle."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from chessworth.compute.atomic import atomic_folder, write_json
from chessworth.compute.errors import ChessworthError

FORMAT_VERSION = 1
NOT_TRAINED = "NOT_TRAINED.txt"
"""Stands in a folder that DVC expects, for a model that the params turn off."""


@dataclass(frozen=True)
class SavedModel:
    study: str
    """The study whose `evaluator` module turns this back into an evaluator."""
    config: Mapping[str, Any]
    """Plain JSON values."""
    weights: Mapping[str, NDArray[Any]]

    def save(self, folder: Path, beside: Mapping[str, bytes] | None = None) -> None:
        """`beside` holds any further files of the folder, by name."""
        with atomic_folder(folder) as scratch:
            for name, contents in (beside or {}).items():
                (scratch / name).write_bytes(contents)
            header = {"format": FORMAT_VERSION, "study": self.study, "config": dict(self.config)}
            write_json(scratch / "model.json", header)
            np.savez(scratch / "weights.npz", allow_pickle=False, **self.weights)

    @classmethod
    def load(cls, folder: Path) -> Self:
        if (folder / NOT_TRAINED).is_file() and not (folder / "model.json").exists():
            raise ChessworthError(f"{folder} holds no model. {NOT_TRAINED} there says why.")
        try:
            header = json.loads((folder / "model.json").read_text(encoding="utf-8"))
            if header["format"] > FORMAT_VERSION:
                raise ChessworthError(f"{folder} has a newer model format. Upgrade chessworth.")
            with (folder / "weights.npz").open("rb") as file:
                weights = dict(np.load(file, allow_pickle=False))
            return cls(header["study"], header["config"], weights)
        except (OSError, EOFError, ValueError, KeyError, TypeError) as error:
            raise damaged(folder, error) from error
        except (zipfile.BadZipFile, zlib.error) as error:
            raise damaged(folder, error) from error


def damaged(folder: Path, cause: Exception) -> ChessworthError:
    reason = str(cause).partition("\n")[0][:120]
    return ChessworthError(
        f"The model in {folder} is damaged ({reason}). Restore it with `dvc checkout --force`, "
        "or train it again."
    )
