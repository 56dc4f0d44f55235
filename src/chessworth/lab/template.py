"""Make a project from the checkout's own files, and bring an older one up to date."""

import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from chessworth.compute.atomic import write_text
from chessworth.compute.errors import ChessworthError
from chessworth.compute.settings import Settings
from chessworth.compute.sources import PACKAGE
from chessworth.evaluators.settings import find_stockfish
from chessworth.lab.params import read_params, update_params
from chessworth.lab.registry import declared
from chessworth.lab.schema import check_params, params_model

FILES = (
    ".dvc/config",
    ".dvc/.gitignore",
    ".dvcignore",
    ".gitignore",
    "data/starter",
    "dvc.yaml",
    "params.yaml",
    "plugins",
)
"""A wheel holds these under chessworth/template (see pyproject.toml); a checkout, at its root."""
ROOT = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parent.parent
PIPELINE = Path("dvc.yaml")
DEFAULT_PARAMS = PACKAGE / "defaults.yaml"
"""params.yaml as it is shipped. A checkout's own params.yaml is the user's to edit."""

_ABSENT = object()
_README = """\
# {name}

A chessworth project: experiments on what chess pieces, squares and positions are worth.

```sh
pip install -r requirements.txt   # the chessworth that made this project
dvc repro                         # run every study, then open reports/index.html
chessworth ui                     # browse the runs in MLflow
```

| Path | Holds |
|---|---|
| `params.yaml` | every setting; to study other games, change a `games:` line |
| `dvc.yaml` | the stages |
| `plugins/` | your own nets, routers and callbacks |
| `data/starter/` | the games that the project starts with |

To upgrade, install a newer chessworth and run `chessworth setup --upgrade`. The next `dvc repro`
reruns the stages whose code has changed.
"""


def requirement() -> str:
    """The line of requirements.txt that installs this very chessworth."""
    installed = distribution("chessworth")
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    if vcs := origin.get("vcs_info"):
        return f"chessworth @ {vcs['vcs']}+{origin['url']}@{vcs['commit_id']}\n"
    if not origin:
        return f"chessworth=={installed.version}\n"
    # Installed from a file or a folder: no index may stand in for that with a package of this name.
    return f"# chessworth=={installed.version}\nchessworth @ {origin['url']}\n"


def _stages(pipeline: Path) -> dict[str, Any]:
    if not pipeline.is_file():
        return {}
    return read_params(pipeline).get("stages") or {}


def _is_checkout() -> bool:
    return Path("pyproject.toml").is_file() and Path("src/chessworth").is_dir()


def require_current_pipeline() -> None:
    """Stop if this project's stages are those of an older chessworth."""

    def format_of(pipeline: Path) -> int:
        return _stages(pipeline).get("check", {}).get("meta", {}).get("format", 0)

    if _is_checkout() or not PIPELINE.is_file():
        return
    if format_of(PIPELINE) < format_of(ROOT / PIPELINE):
        raise ChessworthError(
            f"This project's {PIPELINE} is from an older chessworth. Commit your work, and run "
            "`chessworth setup --upgrade`; its params, data, models and runs are kept."
        )


def _params_of_stages() -> Iterator[str]:
    """The dotted names that dvc.yaml lists as params or interpolates, and some that are none."""
    for stage in _stages(PIPELINE).values():
        cases = stage.get("foreach")
        if not isinstance(cases, list | dict):
            cases = ["*"]
        for case in cases:
            text = re.sub(r"\$\{(key|item)\}", str(case), json.dumps(stage))
            yield from re.findall(r"\b[a-z_]+(?:\.[a-z_]+)+", text)


def _required_params() -> Iterator[str]:
    """The dotted names of the keys that params.yaml lacks and that have no default."""
    try:
        params_model().model_validate(read_params())
    except ValidationError as error:
        for problem in error.errors():
            if problem["type"] == "missing":
                yield ".".join(map(str, problem["loc"]))


def _find(values: Any, name: str) -> Any:
    """What a dotted name holds in nested params or settings, or else _ABSENT."""
    for key in name.split("."):
        if not isinstance(values, dict | Settings):
            return _ABSENT
        values = dict(values).get(key, _ABSENT)
    return values


def _add_param(name: str, value: Any) -> bool:
    if value is _ABSENT or _find(read_params(), name) is not _ABSENT:
        return False
    section, _, key = name.rpartition(".")
    update_params(section, {key: value})
    return True


def add_missing_params() -> list[str]:
    """Add to params.yaml what the stages cannot run without, and return those keys.

    New sections get the package's values. Within a section, a key that may be left out stays out
    unless dvc.yaml names it, since the shipped value may not be what its absence means.
    """
    defaults = read_params(DEFAULT_PARAMS)
    sweeps = [f"sweep.{study}" for study in declared("tasks")]
    added = [name for name in [*defaults, *sweeps] if _add_param(name, _find(defaults, name))]
    added += [name for name in _required_params() if _add_param(name, _find(defaults, name))]
    in_effect = check_params()
    for name in sorted(set(_params_of_stages())):
        has_own_defaults = isinstance(_find(in_effect, name), Settings)
        if _add_param(name, {} if has_own_defaults else _find(defaults, name)):
            added.append(name)
    return added


def cached_outputs(pipeline: Path = PIPELINE) -> Iterator[str]:
    """The outputs that DVC keeps, and git must not, with * for what a stage fills in."""
    for stage in _stages(pipeline).values():
        for out in stage.get("do", stage).get("outs", []):
            if isinstance(out, str):  # the others have options, such as `cache: false`
                yield re.sub(r"\$\{.*?\}", "*", out)


def untrack_cached_outputs() -> list[str]:
    """Take out of git's index, but leave on disk, the files that have become DVC's to keep."""
    patterns = [out for out in cached_outputs() if not out.startswith("*")]
    files = _git(Path(), "ls-files", "--", *patterns, check=False).splitlines() if patterns else []
    if files:
        _git(Path(), "rm", "-rq", "--cached", "--ignore-unmatch", "--", *patterns)
    return files


def _lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines() if path.exists() else []


def upgrade_project() -> None:
    """Give the project this version's stages. Git keeps what is replaced."""
    if _is_checkout():
        raise ChessworthError("This is chessworth's own checkout. Upgrade it with `git pull`.")
    old_source = "src/chessworth", "src/stage.py"
    if changed := _git(Path(), "status", "--porcelain", "--", str(PIPELINE), *old_source):
        raise ChessworthError(
            f"The upgrade would lose uncommitted changes. Commit them:\n{changed}"
        )
    for name in ("data/starter", "plugins"):
        for path in (ROOT / name).glob("*.*"):
            if not (target := Path(name) / path.name).exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, target)

    ignored = _lines(Path(".gitignore"))
    ignored += [line for line in _lines(ROOT / ".gitignore") if line not in ignored]
    write_text(Path(".gitignore"), "\n".join(ignored) + "\n")

    pins = Path("requirements.txt")
    others = [line for line in _lines(pins) if not re.match(r"(# )?chessworth[ =@]", line)]
    write_text(pins, requirement() + "".join(f"{line}\n" for line in others))

    write_text(PIPELINE, (ROOT / PIPELINE).read_text(encoding="utf-8"))
    _git(Path(), "rm", "-rq", "--ignore-unmatch", *old_source)


def _git(folder: Path, *arguments: str, check: bool = True) -> str:
    result = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)
    if check and result.returncode:
        raise ChessworthError(f"git failed in {folder}: {result.stderr.strip()}")
    return result.stdout.strip()


def init(folder: str | Path) -> Path:
    """Make a project in a new or empty folder, ready for `dvc repro`, and return its path.

    Raises ChessworthError, having written nothing, if git or Stockfish is missing.
    """
    folder = Path(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ChessworthError(f"{folder} is not an empty folder. Choose a new name.")
    if not shutil.which("git"):
        raise ChessworthError("git is not installed, and DVC needs it. Install it and try again.")
    find_stockfish()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder if folder.exists() else folder.parent) as temporary:
        scratch = Path(temporary)
        for name in FILES:
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            if (ROOT / name).is_dir():
                shutil.copytree(ROOT / name, scratch / name, ignore=shutil.ignore_patterns("__*"))
            else:
                shutil.copy(ROOT / name, scratch / name)
        write_text(scratch / "README.md", _README.format(name=folder.resolve().name))
        write_text(scratch / "requirements.txt", requirement())

        # `dvc exp run` needs a first commit, also from someone who has not told git their name.
        _git(scratch, "init", "--quiet")
        _git(scratch, "add", ".")
        author = []
        for key, stand_in in (("user.name", "chessworth"), ("user.email", "chessworth@localhost")):
            if not _git(scratch, "config", key, check=False):
                author += ["-c", f"{key}={stand_in}"]
        _git(scratch, *author, "commit", "--quiet", "--message", "Start a chessworth project")

        # Entry by entry, because the folder may be the one that the user's shell is in.
        folder.mkdir(exist_ok=True)
        for entry in list(scratch.iterdir()):
            entry.rename(folder / entry.name)
    return folder
