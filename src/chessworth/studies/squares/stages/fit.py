"""Value every piece on every square, train both methods, and compare a player with the masters."""

from contextlib import AbstractContextManager, ExitStack
from pathlib import Path

import numpy as np
import polars as pl

from chessworth.compute.atomic import write_json, write_text
from chessworth.compute.errors import ChessworthError
from chessworth.compute.frames import read_parquet, write_csv
from chessworth.compute.progress import note
from chessworth.games.split import PARTS, game_groups
from chessworth.lab.checkpoints import callback_folder, checkpoint_folder
from chessworth.lab.params import section
from chessworth.lab.project import DATA, METRICS, MODELS, REPORTS, TABLES
from chessworth.lab.results import save_results, write_score
from chessworth.lab.tracking import Run, connect, tracked_run
from chessworth.learning.settings import Hardware
from chessworth.studies.squares.figures import method_maps, square_map
from chessworth.studies.squares.method.player import find_player
from chessworth.studies.squares.method.sample import METHODS, Sample
from chessworth.studies.squares.method.scores import cross_validate
from chessworth.studies.squares.method.study import CorpusStudy, study, values_table
from chessworth.studies.squares.method.survey import REFERENCE_FILE, REFERENCE_NAME, Survey
from chessworth.studies.squares.method.training import TrainedRegressor, score_nets, train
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


def _write_figures(masters: Survey, nets: list[TrainedRegressor]) -> None:
    for trained in nets:
        method = trained.method
        curves = [{"epoch": epoch, **errors} for epoch, errors in trained.fit.curves.items()]
        write_csv(OUT / f"curves-{method}.csv", pl.DataFrame(curves), decimals=5)
        for piece in ("knight", "pawn"):
            title = f"A white {piece}, {TITLES[method]}"
            heatmap = square_map(masters.table(method), "white", piece, title)
            write_text(OUT / f"{piece}-{method}.svg", heatmap)


def _open_run(method: str, settings: Squares) -> AbstractContextManager[Run]:
    params = {"arm": method, "seed": settings.seed, **getattr(settings, method).logged()}
    datasets: dict[str, Path] = {"squares": SPLITS}
    datasets |= {"player": PLAYER_LABELS} if settings.player else {}
    return tracked_run("squares", method, params=params, datasets=datasets)


def _train(
    training: Sample, validation: Sample, settings: Squares, runs: ExitStack
) -> list[tuple[TrainedRegressor, Run]]:
    """Each method trains in a run of its own, which stays open in `runs` for its results."""
    hardware, trainings = section("hardware", Hardware), [settings.paper, settings.adjusted]
    tracked = []
    with checkpoint_folder("squares", __name__, SPLITS, trainings, settings, hardware) as folder:
        for method in METHODS:
            note(f"Training the {method} model.")
            run = runs.enter_context(_open_run(method, settings))
            trained = train(
                method,
                training,
                validation,
                settings,
                hardware,
                logger=run.logger(),
                checkpoints=folder / method,
                outputs=callback_folder(f"squares-{method}"),
                progress=True,
            )
            tracked.append((trained, run))
    return tracked


def _track(
    run: Run, trained: TrainedRegressor, scores: dict[str, float], corpora: list[Survey]
) -> None:
    method, model = trained.method, MODELS / "squares" / trained.method
    trained.saved().save(model)
    results = {
        f"test_{name}" if name in ("mse", "r2") else name: value
        for name, value in scores.items()
        if np.isfinite(value)
    }
    run.log_metrics(results | {"best_val_mse": trained.fit.val_mse})
    for name, heatmap in method_maps(corpora, method):
        run.log_text(heatmap, name)
    run.log_file(OUT / "values.csv")
    run.log_model(model, f"squares-{method}")


def _run(settings: Squares, runs: ExitStack) -> None:
    frame = read_parquet(SPLITS)
    sample = Sample.of(frame)
    note(f"Valuing the squares of {sample.games:,} games.")
    masters = study(
        sample,
        REFERENCE_NAME,
        frame["source"][0],
        settings,
        games=read_parquet(DATA / "games/squares/games.parquet"),
    )
    player = _player_study(settings, masters.survey) if settings.player else None

    training, validation, test = (sample.where((frame["split"] == p).to_numpy()) for p in PARTS)
    tracked = _train(training, validation, settings, runs)
    nets = [trained for trained, _ in tracked]
    metrics = score_nets(nets, training, test, settings)
    gains = cross_validate(sample, settings)["adjusted"]
    metrics["adjusted"] |= {name: gain for name, gain in gains.items() if "gain" in name}

    corpora = [masters.survey, *([player.survey] if player else [])]
    write_csv(OUT / "values.csv", values_table(corpora), decimals=3)
    if masters.by_rating is not None:
        write_csv(OUT / "by-rating.csv", masters.by_rating, decimals=2)
    rounded = {arm: {k: round(v, 5) for k, v in scores.items()} for arm, scores in metrics.items()}
    write_json(METRICS / "squares.json", rounded)
    masters.survey.save(TABLES / REFERENCE_FILE)
    save_results("squares", masters=masters, player=player, metrics=metrics)
    for method in METHODS:
        write_score(f"squares-{method}", "mse", metrics[method]["mse"])
    _write_figures(masters.survey, nets)
    for trained, tracked_in in tracked:
        _track(tracked_in, trained, metrics[trained.method], corpora)


def run() -> None:
    settings = section("squares", Squares)
    connect()
    with ExitStack() as runs:
        _run(settings, runs)
