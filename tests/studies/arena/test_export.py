import json
import runpy
import shutil
import subprocess

import chess
import numpy as np
import pytest

import chessworth
from tests.search.plain import evaluate

BOARD = chess.Board("2kr4/pp3Npp/8/8/4q3/1B6/PP3PPP/5RK1 w - - 0 1")
PESTO = chessworth.load_table("pesto").values
PIECES = [(p.piece_type - 1, at, int(p.color)) for at, p in BOARD.piece_map().items()]

# Each follows the exported comment, and prints 24 times the evaluation in centipawns.
C = """#include <stdio.h>
#include "table.h"
int main(void) {
    int men[][3] = {MEN}, middle = 0, end = 0, phase = 0;
    for (unsigned i = 0; i < sizeof men / sizeof *men; i++) {
        int piece = men[i][0], sign = men[i][2] ? 1 : -1, at = men[i][1] ^ (sign < 0 ? 56 : 0);
        middle += sign * MIDDLEGAME[piece][at], end += sign * ENDGAME[piece][at];
        phase += PHASE_WEIGHT[piece];
    }
    printf("%d", middle * phase + end * (24 - phase));
}
""".replace("MEN", ", ".join(f"{{{piece}, {at}, {white}}}" for piece, at, white in PIECES))
RUST = f"""include!("table.rs");
fn main() {{
    let (mut middle, mut end, mut phase) = (0, 0, 0);
    for (piece, at, white) in {PIECES} {{
        let (sign, at): (i32, usize) = if white == 1 {{ (1, at) }} else {{ (-1, at ^ 56) }};
        middle += sign * MIDDLEGAME[piece][at];
        end += sign * ENDGAME[piece][at];
        phase += PHASE_WEIGHT[piece];
    }}
    print!("{{}}", middle * phase + end * (24 - phase));
}}
"""


@pytest.mark.parametrize(
    ("table", "main", "source", "compiler"),
    [
        ("table.h", "main.c", C, ["cc", "-std=c99", "-Wall", "-Wextra", "-Werror"]),
        pytest.param("table.rs", "main.rs", RUST, ["rustc", "-Dwarnings"], marks=pytest.mark.slow),
    ],
    ids=["c", "rust"],
)
def test_source_compiles_and_evaluates_as_the_table_does(table, main, source, compiler, tmp_path):
    if not shutil.which(compiler[0]):
        pytest.skip(f"needs {compiler[0]}")
    chessworth.export("pesto", out=tmp_path / table)
    (tmp_path / main).write_text(source)
    subprocess.run([*compiler, main, "-o", "main"], cwd=tmp_path, check=True)
    assert 10 * int(subprocess.check_output(tmp_path / "main")) == evaluate(BOARD, PESTO)


def test_python_json_and_csv_hold_the_table_whatever_its_name(tmp_path):
    path = tmp_path / "odd\nraise SystemExit # \\.csv"
    chessworth.export("pesto", "csv", path)
    chessworth.export(path, "python", tmp_path / "table.txt")
    names = runpy.run_path(str(tmp_path / "table.txt"))
    assert np.array([names["MIDDLEGAME"], names["ENDGAME"]]) == pytest.approx(100 * PESTO)
    assert json.loads(chessworth.export(path, "json"))["endgame"]["pawn"][chess.A7] == 272


def test_the_command_prints_the_shipped_table(ask):
    shipped = chessworth.load_table().values
    assert ask("export", "--json")["middlegame"]["king"] == pytest.approx(
        100 * shipped[0, 5], abs=0.51
    )
