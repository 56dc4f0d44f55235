"""The real MLflow UI in Chromium, on a project that has moved since it ran."""

import json

import pytest
from playwright.sync_api import expect

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("repro")]


def test_two_runs_show_their_heatmaps_side_by_side(browser, lab, serve):
    url = serve(lab, "chessworth", "ui")
    runs = [lab.runs("squares", f"run_name = '{name}'")[0] for name in ("paper", "adjusted")]
    assert all(run.info.artifact_uri.startswith(lab.folder.as_uri()) for run in runs)

    ids, experiment = json.dumps([run.info.run_id for run in runs]), runs[0].info.experiment_id
    with browser.new_context(viewport={"width": 2200, "height": 1200}) as context:
        context.set_default_timeout(120_000)
        page = context.new_page()
        page.goto(f'{url}/#/compare-runs?runs={ids}&experiments=["{experiment}"]')
        page.get_by_text("white-knight.svg", exact=True).click()
        expect(page.get_by_text("test_mse", exact=True).first).to_be_attached()
        heatmaps = page.locator("img[alt='white-knight.svg']")
        expect(heatmaps).to_have_count(2, timeout=60_000)
        heatmaps.evaluate_all("all => Promise.all(all.map(image => image.decode()))")
        assert min(heatmaps.evaluate_all("all => all.map(image => image.naturalWidth)")) > 300
