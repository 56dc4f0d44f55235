"""Rank the tables by play, and try the mobility and influence terms if the params ask."""

from typing import Any

import polars as pl

from chessworth.compute.frames import read_parquet, write_csv
from chessworth.lab.params import section
from chessworth.lab.project import TABLES
from chessworth.lab.publish import publish
from chessworth.lab.tracking import tracked_run
from chessworth.search.shipped.named import TERM_NAMES, load_table, surveyed_table
from chessworth.search.table import MATERIAL, PieceSquareTable, read_table
from chessworth.studies.arena.figures import ranking_svg
from chessworth.studies.arena.method.contest import (
    FITTED,
    Standing,
    TermTrial,
    rank_tables,
    try_term,
)
from chessworth.studies.arena.method.terms import WeightedTerm
from chessworth.studies.arena.method.weights import fit_terms
from chessworth.studies.arena.settings import GAMES, LABELS, OUT, TUNED, Arena, TableTraining
from chessworth.studies.squares.method.sample import quiet_mask

RANKING = OUT / "ranking.csv"
_METRIC_NAMES = {FITTED: "tuned", "tuned": "shipped"}
"""The metrics name the run's table after its params, `fit_arena.tuned`, and its file."""


def _metrics(standings: list[Standing], terms: dict[str, TermTrial]) -> dict[str, Any]:
    matches = {
        f"{_METRIC_NAMES.get(each.name, each.name)}-pesto": each.match
        for each in standings
        if each.match
    }
    for term, trial in terms.items():
        matches[f"tuned+{term}-tuned"] = trial.equal_depth
        matches[f"tuned+{term}-tuned-equal-time"] = trial.equal_time
    return {
        name: {key: round(getattr(match, key), 1) for key in ("elo", "low", "high", "games")}
        for name, match in matches.items()
    }


def _ranking(standings: list[Standing]) -> pl.DataFrame:
    rows = []
    for each in standings:
        elo, low, high = each.elo
        errors = {f"{labels}_mse": mse.value for labels, mse in each.mse.items()}
        rows.append({"table": each.name, "elo": elo, "low": low, "high": high, **errors})
    return pl.DataFrame(rows)


def _try_terms(
    table: PieceSquareTable, labels: pl.DataFrame, settings: Arena
) -> dict[str, TermTrial]:
    """The terms that the params ask for, with weights that are fitted to go with `table`."""
    chosen = {term: matches for term in TERM_NAMES if (matches := getattr(settings, term))}
    if not chosen:
        return {}
    weights = fit_terms(table, labels, section("fit_arena.tuned", TableTraining))
    return {
        term: try_term(table, WeightedTerm(term, weights[term]), matches, settings.ranking.seed)
        for term, matches in chosen.items()
    }


def run() -> None:
    settings = section("arena", Arena)
    labels, survey = read_parquet(LABELS), read_parquet(TABLES / "squares.parquet")
    games = read_parquet(GAMES, where=pl.col("split") != "train")
    fitted = read_table(TUNED, FITTED)
    surveyed = [surveyed_table(method, survey) for method in ("paper", "adjusted")]
    tables = [MATERIAL, *surveyed, fitted, load_table("tuned")]
    datasets = {"arena": LABELS, "squares": GAMES}
    with tracked_run("arena", "matches", params=settings.model_dump(), datasets=datasets) as run:
        tests = {"disturbed": labels, "games": games.filter(quiet_mask(games))}
        standings = rank_tables(tables, load_table("pesto"), tests, settings.ranking)
        terms = _try_terms(fitted, labels, settings)

        ratings = {each.name: each.elo for each in standings}
        write_csv(RANKING, _ranking(standings), decimals=3)
        run.log_text(ranking_svg(ratings, "Elo against PeSTO"), "ranking.svg")
        publish(
            "arena",
            run,
            results={"standings": standings, "terms": terms, "tuned": fitted},
            metrics=_metrics(standings, terms),
            score=("elo", ratings[FITTED]),
            files=[RANKING],
        )
