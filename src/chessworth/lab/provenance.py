"""What identifies the code and the data of a run."""

import hashlib
import os
import subprocess
from pathlib import Path


def git_commit() -> str | None:
    """The commit that the run starts from; None outside git or before the first commit."""
    if baseline := os.environ.get("DVC_EXP_BASELINE_REV"):
        return baseline
    result = subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, text=True)
    return result.stdout.strip() if result.returncode == 0 else None


def file_hash(path: Path) -> str:
    """MD5, so that it can be looked up in dvc.lock."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
