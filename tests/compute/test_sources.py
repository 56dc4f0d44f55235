"""What counts as a change of code, and that compiled kernels follow it."""

import os
import shutil
import subprocess
import sys
from importlib.metadata import version

import pytest

from chessworth.compute import sources
from chessworth.compute.sources import code_digest, imported_files, library_versions, named_inputs

CODE = b"""
class Net:
    width: int = 8
    def forward(self, x, *, scale=1.0):
        return f"{x:>{self.width}}" if x else {**x, "a": None}
"""


def test_comments_docstrings_and_layout_are_no_change():
    dressed = b'''"""A module."""
class Net:  # a comment
    """A class."""

    width: int = 0x8
    """A field."""

    def forward(self, x, *, scale=1.,):
        """A method."""
        return (f'{x:>{self.width}}'
                if x else {**x, u'a': None})
'''
    assert code_digest(dressed.replace(b"\n", b"\r\n")) == code_digest(CODE)


def test_the_digest_is_the_same_on_every_python():
    """Saved models hold such digests, so this value must never change."""
    assert code_digest(CODE)[:16] == "83241f994dffe0e7"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"8", b"8.0"),
        (b"8", b"'8'"),
        (b"None", b"0"),
        (b"*, ", b""),
        (b":>", b":<"),
        (b'"a"', b'""'),
        (b"    def", b"    @staticmethod\n    def"),
    ],
)
def test_any_change_of_behaviour_is_a_change(old, new):
    assert code_digest(CODE.replace(old, new)) != code_digest(CODE)


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_imports_are_followed_wherever_they_can_run(tmp_path):
    net = """
import numpy.linalg, json, rich
from plugins import direct
from .layers.block import Block
if TYPE_CHECKING:
    import torch
    from plugins import typed
def later():
    import plugins.lazy
"""
    files = dict.fromkeys(["direct.py", "lazy.py", "layers/__init__.py", "deep.py"], "")
    files |= {"net.py": net, "layers/block.py": "from .. import deep\nfrom . import WIDTH"}
    write_files(package := tmp_path / "plugins", files | {"typed.py": "", "unused.py": ""})
    found = imported_files([package / "net.py"], package)
    assert found == {package / name for name in files}
    assert library_versions(found) == {"numpy": version("numpy")}


def test_a_module_depends_on_the_data_that_it_reads():
    shipped = {path.name for path in sources.code_files(["chessworth.pages.html.page"])}
    assert "page.css" in shipped
    assert {path.suffix for path in sources.code_files(["chessworth.compute.frames"])} == {".py"}


def test_a_folder_that_an_option_names_counts_by_its_contents(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = {"tables": ["tables"], "width": 8, "separator": "/", "text": "x" * 5000, "root": "."}
    write_files(tmp_path, {"tables/more/wdl.csv": "2", "tables/KRvK.rtbw": "table"})
    seen = {named_inputs(options)}
    write_files(tmp_path, {"tables/.DS_Store": "", "notes.txt": ""})
    assert named_inputs(options) in seen
    for change in ({"tables/more/wdl.csv": "0"}, {"tables/KQvK.rtbw": "table"}):
        write_files(tmp_path, change)
        assert named_inputs(options) not in seen
        seen.add(named_inputs(options))


KERNELS = {
    "constants.py": "PHASE = 24",
    "unrelated.py": "",
    "callee.py": """
from chessworth.compute.kernels import kernel
from chessworth.constants import PHASE
@kernel
def phase():
    return PHASE
""",
    "caller.py": """
from chessworth.compute.kernels import kernel
from chessworth.callee import phase
@kernel
def twice():
    return 2 * phase()
""",
}


@pytest.mark.slow
@pytest.mark.parametrize("place", ["NUMBA_CACHE_DIR", "XDG_CACHE_HOME"])
def test_a_kernels_cache_follows_a_constant_in_a_file_with_no_kernel(tmp_path, place):
    """A file in the place of `__pycache__` makes the install unwritable, even for root."""
    package = tmp_path / "chessworth"
    write_files(package, KERNELS | {"__init__.py": "", "__pycache__": ""})
    shutil.copytree(sources.PACKAGE / "compute", package / "compute")
    environment = {**os.environ, "PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": ""}
    environment[place] = str(tmp_path / "cache")

    def value_and_cache_hits():
        program = "from chessworth.caller import twice; print(twice(), len(twice.stats.cache_hits))"
        return subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)

    assert value_and_cache_hits() == "48 0\n"
    assert list((tmp_path / "cache").rglob("*.nbi"))
    write_files(package, {"constants.py": "PHASE = 24  # a comment", "unrelated.py": "X = 1"})
    assert value_and_cache_hits() == "48 1\n"
    write_files(package, {"constants.py": "PHASE = 32"})
    assert value_and_cache_hits() == "64 0\n"
