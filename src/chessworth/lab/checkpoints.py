"""Where a stage's trainings keep their checkpoints. DVC deletes outputs, so these are not."""

import fcntl
import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

from chessworth.compute.errors import ChessworthError
from chessworth.compute.settings import Settings
from chessworth.lab.code import code_files, digests
from chessworth.lab.project import state_folder
from chessworth.learning.plugins import plugin_digests
from chessworth.learning.settings import Training


def _identity(module: str, data: Path, trainings: Sequence[Training], *more: Settings) -> str:
    if not data.is_file():
        raise ChessworthError(f"{data} does not exist. Make it with `dvc repro` or `dvc pull`.")
    with data.open("rb") as file:
        rows = hashlib.file_digest(file, "sha256").hexdigest()
    parts = [
        rows,
        [settings.model_dump(mode="json") for settings in (*trainings, *more)],
        digests(code_files([module])),
        [plugin_digests(training.plugins) for training in trainings],
        [version("torch"), version("pytorch-lightning")],
    ]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


@contextmanager
def _held(folder: Path) -> Iterator[bool]:
    """Whether this process got the folder to itself. A killed holder frees it."""
    folder.mkdir(parents=True, exist_ok=True)
    handle = os.open(folder, os.O_RDONLY)
    try:
        mine = False
        with suppress(BlockingIOError):
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            mine = True
        yield mine
    finally:
        os.close(handle)


@contextmanager
def checkpoint_folder(
    name: str, module: str, data: Path, trainings: Sequence[Training], *more: Settings
) -> Iterator[Path]:
    """A folder that a stage finds again if its data, params, plug-ins and code are unchanged.

    `module` is the stage's `__name__`, and `more` any other params that bear on the weights. The
    folder is deleted when the block succeeds, with those that earlier attempts left under `name`.
    """
    parent = state_folder() / "checkpoints" / name
    identity = _identity(module, data, trainings, *more)
    copy = 0
    while True:  # two experiments that run at once may well share an arm's params
        with _held(folder := parent / f"{identity}-{copy}") as mine:
            if mine:
                yield folder
                shutil.rmtree(folder)
                break
        copy += 1
    for other in list(parent.iterdir()):
        with _held(other) as abandoned:
            if abandoned:
                shutil.rmtree(other, ignore_errors=True)


def callback_folder(name: str) -> Path:
    """Where the params' callbacks, such as a ModelCheckpoint, write unless told otherwise."""
    return state_folder() / "lightning" / name
