"""The commands of the manual and of the help, as they are typed."""

import re
import shlex

import pytest
from ruamel.yaml import YAML

from chessworth.games.text import read_text
from scripts.write_reference import leaf_commands, split_help
from tests.conftest import ROOT
from tests.lab.test_docs import PAGES, blocks

COMMANDS = dict(leaf_commands())
EXAMPLES = {name: split_help(command)[1] for name, command in COMMANDS.items()}
SCRIPTS = {page.name: "".join(blocks(page, "sh")) for page in PAGES if blocks(page, "sh")}

NOT_RUN = re.compile(
    r"^(make|pip|source|dask|ssh|curl|cc|optuna-dashboard|mlflow|git (pull|clone|checkout))\b"
    r"|chessworth (ui|download|init)|--lichess|--chesscom|data/(lichess|syzygy)|://|/path/to/"
    r"|dvc (push|pull)"
)
"""What installs, needs a network, or serves until it is stopped. Other tests stand in for these."""


def lines_of(script):
    return [line for line in script.replace("\\\n", " ").splitlines() if line.strip()]


def calls(line):
    """The arguments of each chessworth command in a line of shell."""
    words = [*shlex.split(line, comments=True), ";"]
    for start in (index for index, word in enumerate(words) if word == "chessworth"):
        rest = words[start + 1 :]
        yield rest[: min(rest.index(end) for end in ("&&", "|", ">", "<", ";") if end in rest)]


def test_every_command_in_the_manual_and_the_help_parses():
    lines = [line for script in SCRIPTS.values() for line in lines_of(script)]
    lines += [line for examples in EXAMPLES.values() for line in examples]
    typed = [words for line in lines if not line.startswith("cd ") for words in calls(line)]
    assert len(typed) > len(COMMANDS)
    for words in typed:
        length = 1 if words[0] in COMMANDS else 2
        name = " ".join(words[:length])
        COMMANDS[name].make_context(name, words[length:])


@pytest.fixture(scope="module")
def with_inputs(finished, tmp_path_factory):
    """The tiny project, with an arm called `best`, and with the files that a reader brings."""
    lab = finished.copy(tmp_path_factory.mktemp("manual") / "lab")
    games = read_text(ROOT / "data/starter/kasparov.pgn.zst").split("[Event ")
    for name in ("games.pgn", "club.pgn", "my-games.pgn"):
        (lab.folder / name).write_text("[Event ".join(games[:31]))
    (lab.folder / "evals.csv").write_text("fen,pawns\n8/8/8/4k3/8/8/3PK3/8 w - -,0.5\n")
    lab.change({"train_endgames": {"arms": {"best": {"net": "pieces", "max_epochs": 1}}}})
    lab.repro()
    lab.run("git", "add", "--all")
    lab.run("git", "commit", "--message", "Add games")
    return lab


@pytest.fixture
def reader(with_inputs, tmp_path):
    lab = with_inputs.copy(tmp_path / "lab")
    lab.environment["CHESSWORTH_CACHE"] = str(tmp_path / "cache")
    (lab.folder / "notes.txt").write_text("After a run there is something to commit.\n")
    return lab


def run_lines(lab, lines):
    for line in (line for line in lines if not NOT_RUN.search(line)):
        lab.run("bash", "-o", "pipefail", "-c", line)
        for words in calls(line):
            if "--out" in words:
                assert (lab.folder / words[words.index("--out") + 1]).exists(), line


def has_runnable(lines):
    return not all(map(NOT_RUN.search, lines))


@pytest.mark.slow
@pytest.mark.xdist_group("repro")
@pytest.mark.parametrize("name", [name for name in EXAMPLES if has_runnable(EXAMPLES[name])])
def test_the_helps_examples_run(reader, name):
    run_lines(reader, EXAMPLES[name])


@pytest.mark.slow
@pytest.mark.xdist_group("repro")
@pytest.mark.parametrize(
    "name", [name for name in SCRIPTS if has_runnable(lines_of(SCRIPTS[name]))]
)
def test_a_pages_commands_run_in_order(reader, name):
    """The reader saves the page's plug-ins, and adds its params, on coming to them."""
    (page,) = (page for page in PAGES if page.name == name)
    for language, text in re.findall(r"```(\w*)\n(.*?)```", page.read_text(), re.DOTALL):
        if language == "sh":
            run_lines(reader, lines_of(text))
        elif language == "yaml":
            reader.change(YAML(typ="safe").load(text))
        elif plugin := re.match(r"# (plugins/\S+\.py)", text):
            (reader.folder / plugin[1]).write_text(text)
