"""A folder of outputs: whose files may be replaced, and what a failure or a kill leaves."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from chessworth.compute.atomic import atomic_file, write_text
from chessworth.compute.errors import ChessworthError, plain_errors
from chessworth.compute.outputs import RECORD, output_file, output_folder

NAMES = ["a.csv", "deep/b.csv", "c.csv"]


def write(out, version, names=NAMES, **options):
    with output_folder(out, NAMES, **options) as folder:
        for name in names:
            write_text(folder / name, f"ply,san\n{version}")


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != RECORD)
    return {str(path.relative_to(folder)): path.read_text() for path in files}


def expected(version):
    return {"notes.txt": "mine"} | dict.fromkeys(NAMES, f"ply,san\n{version}")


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


@pytest.mark.parametrize("change", ["edited", "unrecorded", "damaged record"])
def test_a_file_that_may_hold_a_users_work_is_refused_before_any_work_unless_forced(out, change):
    if change == "edited":
        (out / "c.csv").write_text("ply,san\nold\nmy notes")
    elif change == "unrecorded":
        (out / RECORD).unlink()
    else:
        (out / RECORD).write_text("[1")
    before = contents(out)
    with pytest.raises(ChessworthError, match=r"c\.csv.*--force"):
        output_folder(out, NAMES).__enter__()
    assert contents(out) == before
    write(out, "new", force=True)
    assert contents(out) == expected("new")


def test_an_edit_made_during_the_work_is_neither_overwritten_nor_deleted(out):
    with pytest.raises(ChessworthError, match="has changed"), output_folder(out, NAMES) as folder:  # noqa: PT012
        write_text(folder / "c.csv", "new")
        (out / "c.csv").write_text("edited")
    write(out, "new", ["a.csv"], force=True)
    assert contents(out) == {"a.csv": "ply,san\nnew", "c.csv": "edited", "notes.txt": "mine"}


def test_a_folder_may_be_moved_and_shared_between_commands(tmp_path):
    write(tmp_path / "first", "old")
    moved = (tmp_path / "first").rename(tmp_path / "second")
    with output_folder(moved, ["games.pgn"]) as folder:
        write_text(folder / "games.pgn", "*")
    write(moved, "new")
    assert set(contents(moved)) == {*NAMES, "games.pgn"}


def test_a_lone_file_is_replaced_only_while_it_is_untouched(tmp_path):
    def save(text, **options):
        with output_file(path, [".csv"], **options) as scratch:
            assert scratch.name == path.name
            write_text(scratch, text)

    path = tmp_path / "table.CSV"
    path.touch()  # as mktemp leaves it
    save("first")
    save("second")
    path.write_text("second, edited")
    with pytest.raises(ChessworthError, match=r"has changed.*--force"):
        save("third")
    assert path.read_text() == "second, edited"
    save("third", force=True)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(path.name, "third")]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("page.pdf", "ending in .html or .svg"),
        ("deep", "is a folder"),
        ("notes.txt/page.html", "notes.txt is a file"),
        ("mine.html", "not known as chessworth's own"),
    ],
)
def test_a_bad_name_for_a_lone_file_is_refused_at_once(out, name, message):
    (out / "mine.html").write_text("mine")
    with pytest.raises(ChessworthError, match=message):
        output_file(out / name, [".html", ".svg"]).__enter__()


@pytest.mark.parametrize("step", range(9))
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
with output_folder(sys.argv[1], {names}) as folder:
    for name in {names}:
        write_text(folder / name, "ply,san\\nnew")
"""


@pytest.mark.parametrize(("step", "version"), [(0, "old"), (2, "old"), (5, "new"), (8, "new")])
def test_the_next_run_leaves_a_killed_ones_folder_whole_and_clean(out, step, version):
    command = [sys.executable, "-c", KILLED.format(names=NAMES), out, str(step)]
    assert subprocess.run(command).returncode == 9
    assert list(out.glob(".*.partial"))
    write_text(out / "notes.txt", "mine")
    assert contents(out) == expected(version)
    write(out, "newer")  # the record has stayed with its files


def test_only_abandoned_scratch_files_are_removed(tmp_path):
    for name in (".games.parquet.0123abcd.partial", ".my.partial"):
        (tmp_path / name).write_text("half")
    with atomic_file(tmp_path / "slow") as scratch:
        scratch.write_text("slow")
        write_text(tmp_path / "quick", "quick")
    assert contents(tmp_path) == {"slow": "slow", "quick": "quick", ".my.partial": "half"}


def test_a_failed_run_leaves_no_new_folder_and_names_no_scratch(tmp_path):
    out = tmp_path / "new" / "out"
    with pytest.raises(ChessworthError) as caught, output_folder(out, NAMES) as folder:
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


def test_surplus_files_of_a_pattern_go_unless_they_were_edited(tmp_path):
    def write_parts(count):
        with output_folder(tmp_path, ["part-*.txt"]) as folder:
            for number in range(count):
                write_text(folder / f"part-{number}.txt", "rows")

    write_parts(3)
    write_parts(2)
    assert set(contents(tmp_path)) == {"part-0.txt", "part-1.txt"}
    (tmp_path / "part-1.txt").write_text("edited")
    with pytest.raises(ChessworthError, match=r"part-1\.txt has changed"):
        write_parts(1)
