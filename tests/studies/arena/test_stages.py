import json

import polars as pl
import pytest

import chessworth
from chessworth.lab.params import read_params
from chessworth.learning.intervals import Interval
from chessworth.pages.html.page import page
from chessworth.search.match import MatchResult
from chessworth.studies.arena.method.contest import Standing, TermTrial
from chessworth.studies.arena.page.section import LABELS, arena_section


def played(name, elo, margin=30):
    return MatchResult(name, "pesto", elo, elo - margin, elo + margin, 100, 40, 20, 40, 3, None)


def section(fitted, influence, names=("fitted", "tuned")):
    """The better a table plays, the better it fits disturbed positions and the worse the others."""
    elos = {names[0]: fitted, names[1]: 300, "pesto": 0, "adjusted": -200, "material": -500}
    standings = [
        Standing(
            name,
            None if name == "pesto" else played(name, elo),
            {
                kind: Interval(1 + sign * elo / 1000, 0, 2)
                for kind, sign in zip(LABELS, (-1, 1), strict=True)
            },
        )
        for name, elo in sorted(elos.items(), key=lambda item: -item[1])
    ]
    terms = {"influence": TermTrial(played("", influence or 0), played("", -400), 60)}
    return arena_section(standings, {} if influence is None else terms, chessworth.load_table())


@pytest.mark.parametrize(
    ("elo", "words", "verdict", "pairs"),
    [
        (100, "beats", "supported", 10),
        (20, "cannot be told apart from", "undecided", 9),
        (-100, "loses to", "contradicted", 10),
    ],
)
def test_the_text_follows_the_intervals(elo, words, verdict, pairs):
    found = section(elo, elo)
    assert f"in this run {words} PeSTO" in found.findings[0]
    assert f"fitted in this run it scores 50%, and so {words} PeSTO" in found.card.answer
    assert "the package's tuned table it scores 50%, and so beats PeSTO" in found.card.answer
    assert f"{pairs} of the {pairs} pairs" in found.findings[2]
    assert f" 0 of the {pairs} pairs" in found.findings[3]
    assert [claim.verdict for claim in found.claims] == [verdict, "contradicted"]


def test_a_run_without_terms_claims_nothing_about_them():
    found = section(20, None)
    assert found.claims == []
    assert "influence" not in " ".join(found.findings)
    assert "arena.influence" in found.html


def test_results_that_a_release_stored_get_the_present_names():
    assert section(-100, 0, names=("tuned", "shipped")).findings == section(-100, 0).findings


@pytest.mark.slow
def test_the_section_draws_on_a_phone(visit, tmp_path):
    (path := tmp_path / "arena.html").write_text(page("Arena", section(20, 100).body))
    shown = visit(path, 390)
    shown.locator(".chart").first.scroll_into_view_if_needed()
    shown.locator(".chart .point").first.wait_for()
    assert shown.locator(".chart").first.locator(".scatterlayer .point").count() == 5
    assert shown.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.mark.xdist_group("repro")
def test_a_run_rates_its_own_table(finished):
    metrics = json.loads((finished.folder / "reports/metrics/arena.json").read_text())
    assert metrics.keys() >= {"material-pesto", "shipped-pesto", "tuned+mobility-tuned"}
    table = finished.folder / "reports/arena/tuned.csv"
    again = chessworth.match(table, "pesto", games=20, depth=2)
    assert metrics["tuned-pesto"]["elo"] == pytest.approx(again.elo, abs=0.06)
    ranking = dict(pl.read_csv(table.with_name("ranking.csv")).select("table", "elo").rows())
    assert ranking["fitted"] == pytest.approx(again.elo, abs=0.001)
    packaged = chessworth.match("tuned", "pesto", games=20, depth=2)
    assert ranking["tuned"] == pytest.approx(packaged.elo, abs=0.001)
    fen = "4k3/8/8/8/8/8/8/RN2K3 w - - 0 1"
    answer = finished.run("chessworth", "evaluate", fen, "--with", "models/arena/tuned", "--json")
    assert json.loads(answer)[0]["pawns"] > 4


@pytest.mark.slow
@pytest.mark.xdist_group("repro")
def test_a_sweep_keeps_the_highest_elo(lab):
    found = lab.sweep("arena", "--trials", "3", "--apply")
    assert (found["objective"], found["complete"]) == ("Elo", 3)
    assert found["best_value"] >= found["first_value"]
    applied = read_params(lab.folder / "params.yaml")["fit_arena"]["tuned"]
    assert applied["contrast"] == pytest.approx(found["best_params"]["contrast"], rel=0.01)
