"""Reading a list of FENs in bulk, against checking and packing each with python-chess."""

import tempfile
from pathlib import Path

from benchmarks.measure import STARTER, Result, rate
from chessworth.board.notation import from_fens
from chessworth.evaluators.sheets import read_fens
from chessworth.games.text import read_text


def run() -> dict[str, Result]:
    rows = read_text(STARTER / "endgame-wdl.csv.zst").splitlines()[1:]
    fens = [row.partition(",")[0] for row in rows]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "fens.txt")
        path.write_text("\n".join(fens))
        ours = rate(lambda: len(read_fens(path)[0]))
    baseline = rate(lambda: len(from_fens(fens[::5])))
    return {"fens": Result(ours, baseline, "FENs/s", at_least=3)}
