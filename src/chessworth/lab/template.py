"""Make a project from the checkout's own files, and bring an older one up to date."""

import json
import re
import shutil
import subprocess
import tempfile
from importlib.metadata import distribution
from pathlib import Path

from chessworth.compute.atomic import write_text
from chessworth.compute.errors import ChessworthError
from chessworth.compute.sources import PACKAGE
from chessworth.evaluators.locate import find_stockfish
from chessworth.lab.params import read_params, update_params
from chessworth.lab.project import PARAMS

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


def add_missing_params() -> list[str]:
    """Add to params.yaml the sections and keys that dvc.yaml names and it lacks."""
    shipped, added = read_params(ROOT / PARAMS), []
    stages = Path("dvc.yaml").read_text(encoding="utf-8") if Path("dvc.yaml").is_file() else ""
    for name in sorted({*shipped, *re.findall(r"\b[a-z_]+(?:\.[a-z_]+)+", stages)}):
        *parents, key = name.split(".")
        wanted, present = shipped, read_params()
        for parent in parents:
            wanted, present = wanted.get(parent) or {}, present.get(parent) or {}
        if key in wanted and key not in present:
            update_params(".".join(parents), {key: wanted[key]})
            added.append(name)
    return added


def upgrade_project() -> None:
    """Give the project this version's stages. Git keeps what is replaced."""
    if Path.cwd().samefile(ROOT) or (
        Path("pyproject.toml").is_file() and Path("src/chessworth").is_dir()
    ):
        raise ChessworthError("This is chessworth's own checkout. Upgrade it with `git pull`.")
    if changed := _git(
        Path(), "status", "--porcelain", "--", "dvc.yaml", "src/chessworth", "src/stage.py"
    ):
        raise ChessworthError(
            f"The upgrade would lose uncommitted changes. Commit them:\n{changed}"
        )
    for name in ("data/starter", "plugins"):
        for path in (ROOT / name).glob("*.*"):
            if not (target := Path(name) / path.name).exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, target)
    ignored = Path(".gitignore").read_text().splitlines() if Path(".gitignore").exists() else []
    ignored += [
        line for line in (ROOT / ".gitignore").read_text().splitlines() if line not in ignored
    ]
    write_text(Path(".gitignore"), "\n".join(ignored) + "\n")
    write_text(Path("dvc.yaml"), (ROOT / "dvc.yaml").read_text(encoding="utf-8"))
    pins = Path("requirements.txt")
    others = (
        re.sub(r"(?m)^(# )?chessworth\b[ =@].*\n?", "", pins.read_text()) if pins.exists() else ""
    )
    write_text(pins, requirement() + others)
    _git(Path(), "rm", "-rq", "--ignore-unmatch", "src/chessworth", "src/stage.py")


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
