"""Where a stage's trainings keep their checkpoints. DVC deletes outputs, so these are not."""

import fcntl
import hashlib
import itertools
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from chessworth.lab.project import state_folder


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
def checkpoint_folder(name: str, identity: Any) -> Iterator[Path]:
    """A folder that a stage finds again as long as `identity`, a JSON value, is the same.

    It is deleted when the block succeeds. Those of other, interrupted trainings stay.
    """
    libraries = [version("torch"), version("pytorch-lightning")]
    text = json.dumps([identity, libraries], sort_keys=True)
    digest = hashlib.sha256(text.encode()).hexdigest()[:16]
    for copy in itertools.count():  # two experiments that run at once may share an arm's params
        folder = state_folder() / "checkpoints" / name / f"{digest}-{copy}"
        with _held(folder) as mine:
            if mine:
                yield folder
                shutil.rmtree(folder)
                return


def callback_folder(name: str) -> Path:
    """Where the params' callbacks, such as a ModelCheckpoint, write unless told otherwise."""
    return state_folder() / "lightning" / name
