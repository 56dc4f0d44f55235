"""Value every piece on every square, score both nets, and compare a player with masters."""

import polars as pl

from chessworth.compute.atomic import write_text
from chessworth.compute.errors import ChessworthError
from chessworth.compute.frames import read_parquet, write_csv
from chessworth.compute.progress import note
from chessworth.lab.params import section
from chessworth.lab.project import DATA, MODELS, REPORTS, TABLES
from chessworth.lab.publish import publish
from chessworth.lab.record import TrainingRecord
from chessworth.lab.tracking import tracked_run
from chessworth.learning.saved import SavedModel
from chessworth.studies.squares.figures import method_maps, square_map
from chessworth.studies.squares.method.evaluator import from_saved
from chessworth.studies.squares.method.sample import METHODS, Sample
from chessworth.studies.squares.method.scores import Metrics, cross_validate, score_nets
from chessworth.studies.squares.method.study import CorpusStudy, find_player, study, values_table
from chessworth.studies.squares.method.tables import REFERENCE_FILE, REFERENCE_NAME, ValueTables
from chessworth.studies.squares.settings import Squares

SPLITS, PLAYER_LABELS = DATA / "splits" / "squares.parquet", DATA / "labels" / "player.parquet"
OUT = REPORTS / "squares"
TITLES = {"paper": "the paper's method", "adjusted": "the rest held equal"}


def _player_study(settings: Squares, reference: ValueTables) -> CorpusStudy:
    try:
        player = find_player(read_parquet(DATA / "games/player/games.parquet"), settings.player)
    except ChessworthError as error:
        raise ChessworthError(f"squares.player (null for no player): {error}") from None
    note(f"The player is spelled: {player.matched}")
    labels = read_parquet(PLAYER_LABELS).join(player.sides, on="game", maintain_order="left")
    if labels.is_empty():
        raise ChessworthError(f"No game of {player.name} has labels. Check label_squares.player.")
    sample = Sample.of(labels)
    return study(sample, player.name, labels["source"][0], settings, reference)


def _metrics(frame: pl.DataFrame, sample: Sample, settings: Squares) -> Metrics:
    """The trained nets' test scores, and what squares add to material over all the games."""
    training = sample.where((frame["split"] == "train").to_numpy())
    test = sample.where((frame["split"] == "test").to_numpy())
    nets = [from_saved(SavedModel.load(MODELS / "squares" / name), name) for name in METHODS]
    metrics = score_nets(nets, training, test, settings)
    gains = cross_validate(sample, settings)["adjusted"]
    metrics["adjusted"] |= {name: gain for name, gain in gains.items() if "gain" in name}
    return metrics


def _write_files(masters: CorpusStudy, corpora: list[ValueTables]) -> None:
    write_csv(OUT / "values.csv", values_table(corpora), decimals=3)
    if masters.by_rating is not None:
        write_csv(OUT / "by-rating.csv", masters.by_rating, decimals=2)
    masters.tables.save(TABLES / REFERENCE_FILE)
    for method in METHODS:
        curves = TrainingRecord.load(MODELS / "squares" / method).curves
        write_csv(OUT / f"curves-{method}.csv", pl.DataFrame(curves), decimals=5)
        for piece in ("knight", "pawn"):
            title = f"A white {piece}, {TITLES[method]}"
            heatmap = square_map(masters.tables.table(method), "white", piece, title)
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
        player = _player_study(settings, masters.tables) if settings.player else None
        metrics = _metrics(frame, sample, settings)
        metrics["adjusted"]["typical_margin"] = masters.tables.typical_margin

        corpora = [corpus.tables for corpus in (masters, player) if corpus]
        _write_files(masters, corpora)
        for method in METHODS:
            for name, heatmap in method_maps(corpora, method):
                tracked.log_text(heatmap, f"{method}/{name}")
        rounded = {
            model: {name: round(value, 5) for name, value in scores.items()}
            for model, scores in metrics.items()
        }
        publish(
            "squares",
            tracked,
            results={"masters": masters, "player": player, "metrics": metrics},
            metrics=rounded,
            files=[OUT / "values.csv"],
        )
