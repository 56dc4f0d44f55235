"""Value every piece on every square, score both nets, and compare a player with masters."""

import numpy as np
import polars as pl

from chessworth.compute.atomic import write_text
from chessworth.compute.errors import ChessworthError
from chessworth.compute.frames import read_parquet, write_csv
from chessworth.compute.progress import note
from chessworth.games.split import game_groups
from chessworth.lab.params import section
from chessworth.lab.project import DATA, MODELS, REPORTS, TABLES
from chessworth.lab.publish import publish
from chessworth.lab.record import TrainingRecord
from chessworth.lab.tracking import tracked_run
from chessworth.learning.saved import SavedModel
from chessworth.studies.squares.figures import method_maps, square_map
from chessworth.studies.squares.method.adjusted import material_model, square_model
from chessworth.studies.squares.method.evaluator import SquareTable, from_saved, model_predictions
from chessworth.studies.squares.method.paper import state_rows
from chessworth.studies.squares.method.player import find_player
from chessworth.studies.squares.method.sample import METHODS, Floats, Sample
from chessworth.studies.squares.method.scores import Metrics, cross_validate, mean_table, score
from chessworth.studies.squares.method.study import CorpusStudy, study, values_table
from chessworth.studies.squares.method.survey import REFERENCE_FILE, REFERENCE_NAME, Survey
from chessworth.studies.squares.settings import Squares

SPLITS, PLAYER_LABELS = DATA / "splits" / "squares.parquet", DATA / "labels" / "player.parquet"
OUT = REPORTS / "squares"
TITLES = {"paper": "the paper's method", "adjusted": "the rest held equal"}


def _player_study(settings: Squares, reference: Survey) -> CorpusStudy:
    try:
        player = find_player(read_parquet(DATA / "games/player/games.parquet"), settings.player)
    except ChessworthError as error:
        raise ChessworthError(f"squares.player (null for no player): {error}") from None
    note(f"The player is spelled: {player.matched}")
    labels = read_parquet(PLAYER_LABELS).join(player.sides, on="game", maintain_order="left")
    if labels.is_empty():
        raise ChessworthError(f"No game of {player.name} has labels. Check label_squares.player.")
    sample = Sample.of(labels.with_columns(group=game_groups(labels)))
    return study(sample, player.name, labels["source"][0], settings, reference)


def _phases(sample: Sample) -> list[Sample]:
    return [sample.rows_of("adjusted", phase) for phase in ("middlegame", "endgame")]


def _exact_predictions(training: Sample, test: Sample, shrinkage: float) -> dict[str, Floats]:
    """For the quiet test rows: what material alone and the exact adjusted fit predict."""
    endgame = test.endgame[test.quiet]
    predictions = {name: np.zeros(len(endgame)) for name in ("material", "adjusted")}
    for fitted, new, at in zip(_phases(training), _phases(test), (~endgame, endgame), strict=True):
        material = material_model(fitted).fit(fitted.pawns)
        squares = square_model(fitted, shrinkage).fit(fitted.pawns)
        predictions["material"][at] = material_model(new).design @ material
        predictions["adjusted"][at] = square_model(new, shrinkage).design @ squares
    return predictions


def score_nets(
    tables: list[SquareTable], training: Sample, test: Sample, settings: Squares
) -> Metrics:
    """Test scores of the trained nets and of material alone.

    `gap` is the root mean square distance, in pawns, between a net's predictions and those of its
    optimum on the training rows. `optimum_mse` is that optimum's own test score.
    """
    exact = _exact_predictions(training, test, settings.adjusted.shrinkage)
    exact["paper"] = mean_table(training)[0][state_rows(test)[0]]
    metrics = {}
    for table in tables:
        _, predicted, targets = model_predictions(table, test, table.method)
        optimum = exact[table.method]
        metrics[table.method] = score(predicted - targets, targets) | {
            "optimum_mse": score(optimum - targets, targets)["mse"],
            "gap": score(predicted - optimum, targets)["mse"] ** 0.5,
        }
    labels = test.pawns[test.quiet]
    return metrics | {"material": score(exact["material"] - labels, labels)}


def _write_figures(masters: Survey) -> None:
    for method in METHODS:
        curves = TrainingRecord.load(MODELS / "squares" / method).curves
        write_csv(OUT / f"curves-{method}.csv", pl.DataFrame(curves), decimals=5)
        for piece in ("knight", "pawn"):
            title = f"A white {piece}, {TITLES[method]}"
            heatmap = square_map(masters.table(method), "white", piece, title)
            write_text(OUT / f"{piece}-{method}.svg", heatmap)


def run() -> None:
    settings = section("squares", Squares)
    datasets = {"squares": SPLITS} | ({"player": PLAYER_LABELS} if settings.player else {})
    params = settings.model_dump(exclude=set(METHODS)) | {"shrinkage": settings.adjusted.shrinkage}
    with tracked_run("squares", "square values", params=params, datasets=datasets) as tracked:
        frame = read_parquet(SPLITS)
        sample = Sample.of(frame)
        note(f"Valuing the squares of {sample.games:,} games.")
        games = read_parquet(DATA / "games/squares/games.parquet")
        masters = study(sample, REFERENCE_NAME, frame["source"][0], settings, games=games)
        player = _player_study(settings, masters.survey) if settings.player else None

        training = sample.where((frame["split"] == "train").to_numpy())
        test = sample.where((frame["split"] == "test").to_numpy())
        tables = [from_saved(SavedModel.load(MODELS / "squares" / m), m) for m in METHODS]
        metrics = score_nets(tables, training, test, settings)
        gains = cross_validate(sample, settings)["adjusted"]
        metrics["adjusted"] |= {name: gain for name, gain in gains.items() if "gain" in name}

        corpora = [masters.survey, *([player.survey] if player else [])]
        write_csv(OUT / "values.csv", values_table(corpora), decimals=3)
        if masters.by_rating is not None:
            write_csv(OUT / "by-rating.csv", masters.by_rating, decimals=2)
        masters.survey.save(TABLES / REFERENCE_FILE)
        _write_figures(masters.survey)
        for method in METHODS:
            for name, heatmap in method_maps(corpora, method):
                tracked.log_text(heatmap, f"{method}/{name}")
        publish(
            "squares",
            tracked,
            results={"masters": masters, "player": player, "metrics": metrics},
            metrics={
                arm: {name: round(value, 5) for name, value in scores.items()}
                for arm, scores in metrics.items()
            },
            files=[OUT / "values.csv"],
        )
