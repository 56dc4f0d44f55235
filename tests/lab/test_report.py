"""The report, in Chromium with the network off."""

import re

import pytest

from chessworth.lab.provenance import file_hash

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("repro")]


@pytest.fixture
def report(finished):
    return finished.folder / "reports/index.html"


def unfolded(page):
    page.eval_on_selector_all("details", "all => all.forEach(fold => (fold.open = true))")
    page.wait_for_function("document.documentElement.scrollWidth <= innerWidth")
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return page


@pytest.mark.parametrize("width", [1280, 390])
def test_the_report_is_whole_and_fits_the_screen(finished, report, visit, width):
    page = unfolded(visit(report, width))
    assert report.stat().st_size < 15e6
    sections = page.eval_on_selector_all("section", "all => all.map(section => section.id)")
    assert {*finished.metrics()} == {f"{name}.json" for name in sections[:-2]}
    assert sections[:2] == ["squares", "endgames"]
    assert sections[-2:] == ["claims", "provenance"]
    assert page.locator("#claims h3").count() >= 5
    assert page.locator(".chart.js-plotly-plot").count() == page.locator(".chart").count() > 5
    assert page.locator("#endgames .errorbar").count() >= 1  # degree against single
    provenance = page.inner_text("#provenance")
    assert file_hash(finished.folder / "data/splits/endgames.parquet") in provenance
    assert not re.search(r"\b[0-9a-f]{40}\b", provenance)  # a commit
    assert str(finished.folder) not in report.read_text()
    assert "Stockfish" in provenance
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_each_study_has_a_card_in_plain_words(report, visit):
    page = visit(report)
    cards = page.locator(".card").all()
    assert len(cards) >= 7
    for card in cards:
        assert card.locator(".picture svg").count() == 1
        words = card.locator("div").first.inner_text()
        assert not re.search(r"MSE|R²|modularity|\barms?\b|\bnan\b", words), words
    assert "the paper " not in page.inner_text("main").lower()


def test_on_a_phone_the_page_is_short_and_each_section_leads_back_to_the_menu(report, visit):
    page = visit(report, 390)
    assert page.evaluate("document.documentElement.scrollHeight") < 12_000
    for link in page.locator("#menu a").all():
        link.click()
        section = page.locator(link.get_attribute("href"))
        assert section.locator(".fold[open]").count() == 1
        section.evaluate("section => section.scrollIntoView(false)")
        back = section.get_by_role("link", name="Menu")
        assert -1 <= back.bounding_box()["y"] < 900
        back.click()
        assert -1 <= page.locator("#menu").bounding_box()["y"] < 900


def test_on_a_phone_wide_tables_say_so_and_the_focus_stays_in_view(report, visit):
    page = unfolded(visit(report, 390))
    assert page.locator(".wide").count() > 0
    wide = "all => all.filter(e => e.scrollWidth > e.clientWidth + 1 && !e.matches('.wide')).length"
    assert page.eval_on_selector_all(".scroll", wide) == 0
    for _ in range(60):
        page.keyboard.press("Tab")
        box = page.evaluate("document.activeElement.getBoundingClientRect().toJSON()")
        assert box["height"] > 900 or -1 <= box["top"] <= box["bottom"] <= 901
