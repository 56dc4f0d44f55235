"""The README and the pages under docs/ say what the product does."""

import re
import shlex
import typing

import pydantic
import pytest
import zstandard

from chessworth.lab.schema import params_model
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def keys(annotation):
    if isinstance(annotation, type) and issubclass(annotation, pydantic.BaseModel):
        for name, field in annotation.model_fields.items():
            yield name
            yield from keys(field.annotation)
    for part in typing.get_args(annotation):
        yield from keys(part)


def test_the_docs_list_every_param():
    quoted = " ".join(re.findall(r"`(.+?)`", "".join(page.read_text() for page in PAGES)))
    assert set(keys(params_model())) - set(re.findall(r"\w+", quoted)) == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize("code", blocks("docs/api.md", "python"), ids=["functions", "evaluator"])
def test_the_api_examples_hold(stockfish, code):
    assert "assert" in code
    exec(code, {})


@pytest.mark.slow
@pytest.mark.xdist_group("repro")
def test_the_readme_commands_run(lab):
    """All but `ui` and `init`, which the browser and packaging tests run."""
    games = zstandard.open(ROOT / "data/starter/kasparov.pgn.zst", "rt").read()
    (lab.folder / "my-games.pgn").write_text("[Event ".join(games.split("[Event ")[:31]))
    lines = re.findall(
        r"^(?:chessworth (?!ui|init)|dvc ).*", "".join(blocks("README.md", "sh")), re.MULTILINE
    )
    assert len(lines) >= 5
    for line in lines:
        words = shlex.split(line, comments=True)
        lab.run(*words)
        if "--out" in words:
            assert (lab.folder / words[words.index("--out") + 1]).exists()
