"""What identifies the code, the data and the process of a run."""

import hashlib
import os
import socket
import subprocess
from pathlib import Path

import psutil

from chessworth.compute.errors import ChessworthError


def git_commit() -> str | None:
    """The commit that the run starts from; None outside git or before the first commit."""
    if baseline := os.environ.get("DVC_EXP_BASELINE_REV"):
        return baseline
    result = subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, text=True)
    return result.stdout.strip() if result.returncode == 0 else None


def has_uncommitted_code() -> bool:
    """Whether the commit alone would not give this run's code. Params are logged with the run."""
    status = ["git", "--no-optional-locks", "status", "--porcelain", "--untracked-files=all"]
    code = ["src", "plugins", "dvc.yaml", ":!*.pyc"]
    return bool(subprocess.run([*status, "--", *code], capture_output=True).stdout)


def user_name() -> str:
    return psutil.Process().username()


def this_process() -> str:
    """The start time tells it from a later process with the same id."""
    return f"{socket.gethostname()} {os.getpid()} {psutil.Process().create_time():.0f}"


def has_died(process: str) -> bool:
    """Of what `this_process` gave. Another machine's process counts as alive."""
    host, pid, started = process.rsplit(" ", 2)
    if host != socket.gethostname():
        return False
    try:
        found = psutil.Process(int(pid))
        reused = abs(found.create_time() - float(started)) > 2
        return reused or found.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def file_hash(path: Path) -> str:
    """MD5, so that it can be looked up in dvc.lock."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def data_hash(path: Path) -> str:
    """Of a file, or of all the files in a folder."""
    if not path.exists():
        raise ChessworthError(f"{path} does not exist. Make it with `dvc repro` or `dvc pull`.")
    if path.is_file():
        return file_hash(path)
    hashes = [file_hash(file) for file in sorted(path.iterdir()) if file.is_file()]
    return hashlib.md5("".join(hashes).encode(), usedforsecurity=False).hexdigest()
