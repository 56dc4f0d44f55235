"""Follow every link that `ui` prints, in Chromium, on a project that has moved since it ran."""

import json

import pytest
from playwright.sync_api import expect

from tests.waiting import wait_for

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("repro")]

PATIENCE = 120_000


def follow(page, title, link, client):
    """The link shows what its title promises, without scrolling."""
    page.goto("about:blank")
    page.goto(link)
    if ", figures of " in title:
        figure = page.locator("img[alt$='.svg']").first
        expect(figure).to_be_in_viewport(timeout=PATIENCE)
        assert figure.evaluate("image => image.decode().then(() => image.naturalWidth)") > 100
        return
    first = page.locator("[role=row][row-index='0'] a[href*='/runs/']").first
    expect(first).to_be_in_viewport(timeout=PATIENCE)
    if title.endswith("by validation MSE"):
        run = client.get_run(first.get_attribute("href").split("/runs/")[1][:32])
        top = "tags.mlflow.parentRunId IS NULL AND tags.optuna.parent_of IS NULL"
        rivals = client.search_runs([run.info.experiment_id], f"{top} AND metrics.val_mse >= 0")
        best = min(rival.data.metrics["val_mse"] for rival in rivals)
        assert run.data.metrics["val_mse"] == best
        cell = page.locator("[row-index='0'] [role=gridcell][col-id*='val_mse']").first
        expect(cell).to_be_in_viewport(ratio=0.95)
        expect(cell).to_contain_text(str(best)[:4])
        expect(page.get_by_role("columnheader", name="test_mse")).to_have_count(0)
    elif "the best is" in title:
        expect(
            page.locator("[row-index='0'] [role=gridcell][col-id*='metric']")
        ).to_be_in_viewport()


def test_every_link_leads_to_runs_at_1280_pixels(browser, lab, serve):
    serve(lab, "sh", "-c", 'exec chessworth ui --json "$0" > ui.json')
    printed = lab.folder / "ui.json"
    wait_for(lambda: printed.read_text().endswith("}\n"))
    links, client = json.loads(printed.read_text())["links"], lab.mlflow()

    with_runs = [e for e in client.search_experiments() if client.search_runs([e.experiment_id])]
    assert {title.partition(", ")[0] for title in links} == {e.name for e in with_runs}
    assert "endgames, by validation MSE" in links
    assert any("the best is degree trial" in title for title in links)
    assert all(e.artifact_location.startswith(lab.folder.as_uri()) for e in with_runs)

    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        for title, link in links.items():
            follow(page, title, link, client)
