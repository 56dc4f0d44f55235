"""The real MLflow UI in Chromium, on a project that has moved since it ran."""

import json

import pytest
from playwright.sync_api import expect

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("repro")]

PATIENCE = 120_000


def test_the_printed_links_show_test_errors_and_heatmaps_at_1440_pixels(browser, lab, serve):
    serve(lab, "sh", "-c", 'exec chessworth ui --json "$0" > ui.json')
    links = json.loads((lab.folder / "ui.json").read_text())["links"]
    run = lab.runs("squares", "run_name = 'adjusted'")[0]
    assert run.info.artifact_uri.startswith(lab.folder.as_uri())

    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        context.set_default_timeout(PATIENCE)
        for study, name in (("endgames", "degree"), ("squares", "adjusted")):
            page = context.new_page()
            page.goto(links[f"{study}, by test MSE"])
            mse = lab.runs(study, f"run_name = '{name}'")[0].data.metrics["test_mse"]
            cell = page.get_by_role("gridcell").filter(has_text=str(mse)[:10]).first
            expect(cell).to_be_in_viewport(ratio=0.95, timeout=PATIENCE)
            expect(page.get_by_role("link", name=name, exact=True)).to_be_in_viewport()
            page.close()

        page = context.new_page()
        page.goto(links["squares, figures of adjusted"])
        page.get_by_text("white-knight.svg", exact=True).click()
        heatmap = page.locator("img[alt='white-knight.svg']").first
        expect(heatmap).to_be_in_viewport(timeout=PATIENCE)
        assert heatmap.evaluate("image => image.decode().then(() => image.naturalWidth)") > 300
