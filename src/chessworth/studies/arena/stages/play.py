"""Rank the tables by play, and try the mobility and influence terms."""

import dataclasses

import polars as pl

from chessworth.compute.atomic import write_json
from chessworth.compute.frames import read_parquet, write_csv
from chessworth.lab.params import section
from chessworth.lab.project import METRICS, TABLES
from chessworth.lab.results import save_results, write_score
from chessworth.lab.tracking import tracked_run
from chessworth.search.match import MatchResult
from chessworth.search.shipped.named import TERM_NAMES, load_table, surveyed_table
from chessworth.search.table import MATERIAL, read_table
from chessworth.studies.arena.figures import ranking_svg
from chessworth.studies.arena.method.contest import Standing, TermTrial, rank_tables, try_term
from chessworth.studies.arena.method.terms import WeightedTerm
from chessworth.studies.arena.method.weights import fit_terms
from chessworth.studies.arena.settings import Arena, TableTraining
from chessworth.studies.arena.stages.paths import GAMES, LABELS, OUT, TUNED
from chessworth.studies.squares.method.quiet import quiet_mask

RANKING = OUT / "ranking.csv"


def _matches(standings: list[Standing], terms: dict[str, TermTrial]) -> dict[str, MatchResult]:
    matches = {f"{each.name}-pesto": each.match for each in standings if each.match}
    for term, trial in terms.items():
        matches[f"tuned+{term}-tuned"] = trial.equal_depth
        matches[f"tuned+{term}-tuned-equal-time"] = trial.equal_time
    return matches


def _write(standings: list[Standing], matches: dict[str, MatchResult]) -> None:
    metrics = {
        name: {key: round(getattr(match, key), 1) for key in ("elo", "low", "high", "games")}
        for name, match in matches.items()
    }
    write_json(METRICS / "arena.json", metrics)
    write_score("arena", "elo", matches["tuned-pesto"].interval)
    rows = [
        {"table": each.name}
        | dict(zip(("elo", "low", "high"), each.elo, strict=True))
        | {f"{labels}_mse": mse.value for labels, mse in each.mse.items()}
        for each in standings
    ]
    write_csv(RANKING, pl.DataFrame(rows), decimals=3)


def run() -> None:
    settings = section("arena", Arena)
    labels, survey = read_parquet(LABELS), read_parquet(TABLES / "squares.parquet")
    games = read_parquet(GAMES, where=pl.col("split") != "train")
    tuned = read_table(TUNED, "tuned")
    tables = [
        MATERIAL,
        *(surveyed_table(method, survey) for method in ("paper", "adjusted")),
        tuned,
        dataclasses.replace(load_table("tuned"), name="shipped"),
    ]
    datasets = {"arena": LABELS, "squares": GAMES}
    with tracked_run("arena", "matches", params=settings.model_dump(), datasets=datasets) as run:
        tests = {"disturbed": labels, "games": games.filter(quiet_mask(games))}
        standings = rank_tables(tables, load_table("pesto"), tests, settings.ranking)
        terms = {}
        if chosen := {term: each for term in TERM_NAMES if (each := getattr(settings, term))}:
            weights = fit_terms(tuned, labels, section("fit_arena.tuned", TableTraining))
            for term, each in chosen.items():
                added = WeightedTerm(term, weights[term])
                terms[term] = try_term(tuned, added, each, settings.ranking.seed)

        matches = _matches(standings, terms)
        _write(standings, matches)
        save_results("arena", standings=standings, terms=terms, tuned=tuned)
        # MLflow allows no plus sign in a name.
        run.log_metrics({"elo": {k.replace("+", "_"): match.elo for k, match in matches.items()}})
        ratings = {each.name: each.elo for each in standings}
        run.log_text(ranking_svg(ratings, "Elo against PeSTO"), "ranking.svg")
        run.log_file(RANKING)
