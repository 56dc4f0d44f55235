"""Where Stockfish is."""

import os
import shutil
from pathlib import Path

from chessworth.compute.errors import ChessworthError

STOCKFISH = "CHESSWORTH_STOCKFISH"


def find_stockfish() -> Path:
    """CHESSWORTH_STOCKFISH if it is set, else `stockfish` on PATH or in /usr/games."""
    if setting := os.environ.get(STOCKFISH):
        if found := shutil.which(Path(setting).expanduser()):
            return Path(found).absolute()
        raise ChessworthError(f"{STOCKFISH} is {setting!r}, which is no program. Fix or unset it.")
    if found := shutil.which("stockfish") or shutil.which("stockfish", path="/usr/games"):
        return Path(found).absolute()
    raise ChessworthError(
        "Stockfish is not installed. Run `sudo apt-get install stockfish` or "
        f"`brew install stockfish`, or set {STOCKFISH} to its path."
    )
