"""A folder of outputs: whose files may be replaced, and what a failure or a kill leaves."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from chessworth.compute.atomic import atomic_file, write_text
from chessworth.compute.errors import ChessworthError, plain_errors
from chessworth.compute.frames import write_parquet
from chessworth.compute.outputs import STAMPED, is_ours, output_folder

MARKS = {"a.csv": "ply,san\n", "deep/b.csv": "ply,san\n", "c.csv": "ply,san\n"}


def write(out, version, names=MARKS, **options):
    with output_folder(out, MARKS, **options) as folder:
        for name in names:
            write_text(folder / name, f"ply,san\n{version}")


def contents(folder):
    return {str(p.relative_to(folder)): p.read_text() for p in folder.rglob("*") if p.is_file()}


def expected(version):
    return {"notes.txt": "mine"} | dict.fromkeys(MARKS, f"ply,san\n{version}")


@pytest.fixture
def out(tmp_path):
    write(tmp_path, "old")
    (tmp_path / "notes.txt").write_text("mine")
    return tmp_path


def test_earlier_outputs_are_replaced_or_removed_and_other_files_stay(out):
    write(out, "new")
    assert contents(out) == expected("new")
    write(out, "new", ["a.csv"])
    assert set(contents(out)) == {"a.csv", "notes.txt"}


def test_a_users_file_is_refused_before_any_work_unless_forced(out):
    (out / "c.csv").write_text("ply,san,my notes\n")
    with pytest.raises(ChessworthError, match=r"c\.csv.*--force"):
        output_folder(out, MARKS).__enter__()
    assert (out / "c.csv").read_text() == "ply,san,my notes\n"
    write(out, "new", force=True)
    assert contents(out) == expected("new")


def test_pages_and_tables_say_who_wrote_them(tmp_path):
    from markupsafe import Markup

    from chessworth.pages.html.page import page

    frame, path = pl.DataFrame({"a": [1]}), tmp_path / "file"
    for text, ours in [(page("Title", Markup("x")), True), ("<html>chessworth</html>", False)]:
        path.write_text(text)
        assert is_ours(path, STAMPED) == ours
    path.write_text(
        '<!doctype html>\n<link rel="icon" href="data:,"><title>The first release</title>'
        "<style>:root { --ink: #1d232a; --soft: #59636e;"
    )
    assert is_ours(path)
    write_parquet(path, frame)
    assert is_ours(path)
    frame.write_parquet(path)
    assert not is_ours(path)
    path.write_bytes(b"PAR1 and no more")
    assert not is_ours(path)


@pytest.mark.parametrize("step", range(7))
def test_a_failure_at_any_step_of_the_swap_changes_nothing(out, monkeypatch, step):
    rename, calls = Path.rename, iter(range(100))

    def failing(source, target):
        if next(calls) == step:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(source), None, str(target))
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", failing)
    with pytest.raises(ChessworthError, match=r"Free some space.*nothing was overwritten"):
        write(out, "new")
    assert contents(out) == expected("old")


KILLED = """
import itertools, os, sys
from pathlib import Path
from chessworth.compute.atomic import write_text
from chessworth.compute.outputs import output_folder
rename, calls = Path.rename, itertools.count()
Path.rename = lambda *paths: os._exit(9) if next(calls) == int(sys.argv[2]) else rename(*paths)
with output_folder(sys.argv[1], {marks}) as folder:
    for name in {marks}:
        write_text(folder / name, "ply,san\\nnew")
"""


@pytest.mark.parametrize(("step", "version"), [(0, "old"), (2, "old"), (4, "new"), (6, "new")])
def test_the_next_run_leaves_a_killed_ones_folder_whole_and_clean(out, step, version):
    command = [sys.executable, "-c", KILLED.format(marks=MARKS), out, str(step)]
    assert subprocess.run(command).returncode == 9
    assert list(out.glob(".*.partial"))
    write_text(out / "notes.txt", "mine")
    assert contents(out) == expected(version)


def test_only_abandoned_scratch_files_are_removed(tmp_path):
    for name in (".games.parquet.0123abcd.partial", ".my.partial"):
        (tmp_path / name).write_text("half")
    with atomic_file(tmp_path / "slow") as scratch:
        scratch.write_text("slow")
        write_text(tmp_path / "quick", "quick")
    assert contents(tmp_path) == {"slow": "slow", "quick": "quick", ".my.partial": "half"}


def test_a_failed_run_leaves_no_new_folder_and_names_no_scratch(tmp_path):
    out = tmp_path / "new" / "out"
    with pytest.raises(ChessworthError) as caught, output_folder(out, MARKS) as folder:
        raise ChessworthError(f"See {folder / 'a.csv'}.")
    assert str(caught.value) == f"See {out / 'a.csv'}."
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("code", [errno.EACCES, errno.EROFS])
def test_a_read_only_folder_is_not_called_full(tmp_path, monkeypatch, code):
    def refuse(path):  # the tests may run as root, whom permissions do not stop
        raise OSError(code, os.strerror(code), str(path))

    monkeypatch.setattr(Path, "touch", refuse)
    with pytest.raises(ChessworthError, match=r"page\.html: .*Change its permissions"):
        write_text(tmp_path / "page.html", "")


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_running_out_of_memory_is_a_plain_error(library, capsys):
    with pytest.raises(SystemExit, match="2"), plain_errors():
        pytest.importorskip(library).empty(2**55)
    assert capsys.readouterr().err.startswith("error: Out of memory.")
