import json
import runpy
import shutil
import subprocess

import chess
import numpy as np
import pytest

import chessworth
from chessworth.board.notation import from_boards
from chessworth.board.position import piece_boards, white_to_move
from chessworth.compute.bundled import BUNDLED_TABLES
from chessworth.search.analysis import static_pawns
from chessworth.studies.arena.exports import exported
from chessworth.studies.arena.players import described
from tests.search.nets import random_net
from tests.search.plain import evaluate

BOARD = chess.Board("2kr4/pp3Npp/8/8/4q3/1B6/PP3PPP/5RK1 w - - 0 1")
PESTO = chessworth.load_table("pesto").values
PIECES = [(p.piece_type - 1, at, int(p.color)) for at, p in BOARD.piece_map().items()]

# Each follows the exported comment, and prints 24 times the evaluation in centipawns.
C = """#include <stdio.h>
#include "table.h"
#include "table.h"
int main(void) {
    int pieces[][3] = {PIECES}, middle = 0, end = 0, phase = 0;
    for (unsigned i = 0; i < sizeof pieces / sizeof *pieces; i++) {
        int piece = pieces[i][0], sign = pieces[i][2] ? 1 : -1;
        int at = pieces[i][1] ^ (sign < 0 ? 56 : 0);
        middle += sign * MIDDLEGAME[piece][at], end += sign * ENDGAME[piece][at];
        phase += PHASE_WEIGHT[piece];
    }
    printf("%d", middle * phase + end * (24 - phase));
}
""".replace("PIECES", ", ".join(f"{{{piece}, {at}, {white}}}" for piece, at, white in PIECES))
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


# Prints each position's value twice: from nothing, and updated from the position before.
NET_C = """#include <inttypes.h>
#include <stdio.h>
#include "net.h"
#include "table.h"
#include "net.h"
int main(void) {
    uint64_t now[12], before[12] = {0};
    chessworth_accumulator sides[2];
    for (int white; scanf("%d", &white) == 1;) {
        for (int p = 0; p < 12; p++) if (scanf("%" SCNu64, &now[p]) != 1) return PHASE_WEIGHT[1];
        for (int colour = 0; colour < 2; colour++) {
            const int king = colour ? 5 : 11;
            const uint64_t wing = UINT64_C(0xF0F0F0F0F0F0F0F0);
            if (!before[king] || !(before[king] & wing) != !(now[king] & wing)) {
                chessworth_refresh(&sides[colour], now, colour);
                continue;
            }
            for (int p = 0; p < 12; p++) for (int at = 0; at < 64; at++) {
                if ((before[p] & ~now[p]) >> at & 1) chessworth_remove(&sides[colour], p, at);
                if ((now[p] & ~before[p]) >> at & 1) chessworth_add(&sides[colour], p, at);
            }
        }
        for (int p = 0; p < 12; p++) before[p] = now[p];
        printf("%d ", chessworth_evaluate(now, white));
        printf("%d ", chessworth_output(&sides[white], &sides[!white]));
    }
}
"""


@pytest.mark.parametrize(
    "compiler",
    ["cc -std=c99", pytest.param("c++ -x c++ -O2", marks=pytest.mark.slow)],
    ids=["c", "c++"],
)
def test_a_nets_header_evaluates_as_the_search_does(compiler, random_boards, tmp_path):
    if not shutil.which(compiler.split()[0]):
        pytest.skip("needs the compiler")
    net, positions = random_net(24), from_boards(random_boards[:800])
    (tmp_path / "net.h").write_text(exported(net, "c"))
    chessworth.export("pesto", out=tmp_path / "table.h")
    (tmp_path / "main.c").write_text(NET_C)
    strict = "-pedantic -Wall -Wextra -Werror main.c -o main"
    subprocess.run(f"{compiler} {strict}".split(), cwd=tmp_path, check=True)
    white = white_to_move(positions)
    words = np.column_stack([white.astype(np.uint64), piece_boards(positions)])
    typed = " ".join(map(str, words.ravel()))
    printed = subprocess.check_output(tmp_path / "main", input=typed, text=True)
    whole, updated = np.array(printed.split(), int).reshape(-1, 2).T
    assert whole.tolist() == updated.tolist()
    assert whole == pytest.approx(
        np.where(white, 100, -100) * static_pawns(net, positions), abs=0.51
    )


def test_a_suffix_chooses_the_format_or_is_refused(tmp_path):
    assert chessworth.export("pesto", out=tmp_path / "t.HPP") == chessworth.export("pesto", "c")
    for name in ("t.txt", "table"):
        with pytest.raises(chessworth.ChessworthError, match="give --format"):
            chessworth.export("pesto", out=tmp_path / name)
    with pytest.raises(chessworth.ChessworthError, match="ONNX needs a saved net"):
        chessworth.export("pesto", out=tmp_path / "t.onnx")
    with pytest.raises(chessworth.ChessworthError, match="no csv form"):
        exported(random_net(4), "csv")
    assert [path.name for path in tmp_path.iterdir()] == ["t.HPP"]


def test_an_edited_export_is_kept(tmp_path):
    for table in ("material", "pesto"):
        chessworth.export(table, out=(path := tmp_path / "mine.csv"))
    path.write_text(edited := path.read_text().replace("pawn,a2,", "pawn,a2,1"))
    with pytest.raises(chessworth.ChessworthError, match="--force"):
        chessworth.export("tuned", out=path)
    assert path.read_text() == edited


def test_a_replaced_table_is_said_to_be_the_users_own(tmp_path, monkeypatch):
    monkeypatch.setenv("CHESSWORTH_CACHE", str(tmp_path))
    assert described("adjusted+mobility") == "The table adjusted is the package's."
    (tmp_path / "tables").mkdir()
    shutil.copy(BUNDLED_TABLES / "squares.parquet", tmp_path / "tables")
    assert "your own, from `chessworth tables`" in described("adjusted")
    assert described("tuned") == "The table tuned is the package's."
