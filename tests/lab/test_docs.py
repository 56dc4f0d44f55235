"""The README and the pages under docs/ say what the product does."""

import re

import pytest

from scripts import write_reference
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("name", write_reference.GENERATED)
def test_the_generated_pages_are_current(name):
    assert (ROOT / "docs" / name).read_text() == write_reference.current_page(name), "make docs"


def test_every_param_says_what_it_means():
    assert re.findall(r"^\| (`\w+`) \|.*\|  \|$", write_reference.params_text(), re.MULTILINE) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize("number", range(len(blocks("docs/api.md", "python"))))
def test_the_api_examples_hold(stockfish, number):
    code = blocks("docs/api.md", "python")[number]
    assert "assert" in code
    exec(code, {})
