"""Make the table `tuned` and the terms' weights, as they ship in the package.

    python scripts/tune_table.py grandmasters.pgn.zst lichess-2013-01.pgn.zst

The steps are those of the stages `label_arena` and `fit_arena`, with more labels and more games.
It reads 10,000 games from each file. For the package, the first held games over the board between
players rated 2500 or more, and the second was January 2013 of the Lichess database.
"""

import json
import sys
from pathlib import Path

import polars as pl

from chessworth.compute.atomic import write_text
from chessworth.evaluators.engine import Engine
from chessworth.games.reading import read_games
from chessworth.games.settings import GameFilter
from chessworth.games.split import Split, split_by_game
from chessworth.learning.settings import Hardware
from chessworth.search.shipped.named import FOLDER
from chessworth.studies.arena.method.fit import family_rows
from chessworth.studies.arena.method.labels import label_families
from chessworth.studies.arena.method.saved import from_saved
from chessworth.studies.arena.method.weights import fit_terms
from chessworth.studies.arena.settings import Disturbance, FitArena, SelfPlay, TableTraining
from chessworth.studies.arena.task import ArenaTask

GAMES_A_FILE = 10_000
LABELS = Disturbance(labels=300_000, family=4)
TRAINING = TableTraining(
    batch_size=4096, max_epochs=20, patience=20, contrast=0.9, smoothing=5, symmetry=3
)
SELF_PLAY = SelfPlay(games=60_000, depth=3)


def labelled(files: list[str]) -> pl.DataFrame:
    parts = []
    for number, file in enumerate(files):
        positions = read_games([Path(file)], GameFilter(max_games=GAMES_A_FILE), False)[1]
        parts.append(positions.with_columns(pl.col("game") + number * GAMES_A_FILE))
    games, _ = split_by_game(pl.concat(parts), Split(validation=0.03, test=0.03))
    return label_families(games, LABELS, Engine(nodes=LABELS.nodes))


def main(files: list[str]) -> None:
    labels = labelled(files)
    task = ArenaTask("tuned", FitArena(tuned=TRAINING, self_play=SELF_PLAY))
    rows = family_rows(labels, "train"), family_rows(labels, "validation")
    model, _ = task.train(rows, 0, Hardware(), progress=True)
    table = from_saved(task.finish(model), "tuned")
    write_text(FOLDER / "tuned.csv", table.csv())
    terms = {term: each.tolist() for term, each in fit_terms(table, labels, TRAINING).items()}
    write_text(FOLDER / "terms.json", json.dumps({"format": 1, **terms}) + "\n")


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
