"""Make the net `nnue`, as it ships in the package.

    python scripts/train_nnue.py classic-masters.pgn.zst WORK_FOLDER

The steps are those of the stages `label_arena`, `positions` and `train_context`, at a larger size
and in two rounds. The first labels variations of positions from master games, and trains a first
net. The second labels variations of positions from that net's own games, which go on to the
lopsided positions and bare endings that masters resign before. The final net trains on both,
and so does the table that `worth` sets beside it.

Labels are kept in the folder in chunks, so a run that was stopped goes on from there.
"""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.board.attacks import load, store
from chessworth.board.movegen import play
from chessworth.board.position import Positions, from_frame, to_frame
from chessworth.board.rules import children
from chessworth.board.symmetry import mirror_keys
from chessworth.compute.atomic import atomic_file, atomic_folder, write_text
from chessworth.compute.frames import read_parquet, write_parquet
from chessworth.compute.kernels import kernel
from chessworth.compute.progress import note
from chessworth.evaluators.engine import Engine
from chessworth.games.reading import read_games
from chessworth.games.settings import GameFilter
from chessworth.games.split import Split, split_by_game
from chessworth.labelled.shards import write_families
from chessworth.learning.callbacks import seed_all
from chessworth.learning.nets import weights_of
from chessworth.learning.settings import Hardware
from chessworth.learning.training import fit
from chessworth.search.book.openings import book
from chessworth.search.match import START, Contestant, play_match
from chessworth.search.nnue import Nnue, read_nnue
from chessworth.search.shipped.named import FOLDER, load_table
from chessworth.studies.arena.method.labels import label_families
from chessworth.studies.arena.settings import Disturbance
from chessworth.studies.context.api import TABLE
from chessworth.studies.context.module import ContextData, ContextModule
from chessworth.studies.context.settings import ContextArm
from chessworth.studies.context.weights import to_nnue

SLICES, MASTER_CHUNKS = 24, 13
"""The master games are dealt into so many slices, and so many of those give a chunk of labels."""
OWN_CHUNKS = 7
CHUNK = Disturbance(labels=250_000, family=4)
FIRST_CHUNKS, FIRST_NET = 5, ContextArm(width=32, weight_decay=0.1, max_epochs=4)
FINAL_NET = ContextArm(width=128, weight_decay=0.035, batch_size=2048, max_epochs=10, patience=10)
TABLE_NET = ContextArm(net="table", weight_decay=0, batch_size=4096, max_epochs=2)

OWN_PAIRS, RANDOM_PLIES, LAST_PLY = 700, 2, 180
HELD_OUT = Split(validation=0.01, test=0.01)
IDS = 10**6
"""The numbers of games and families that each chunk may use."""


def kept(path: Path, make: Callable[[], pl.DataFrame]) -> pl.DataFrame:
    if not path.exists():
        write_parquet(path, make())
        note(f"Wrote {path}")
    return read_parquet(path)


def master_roots(pgn: Path) -> pl.DataFrame:
    positions = read_games([pgn], GameFilter())[1]
    return split_by_game(positions.filter(pl.col("ply") % 5 == 0), HELD_OUT)[0]


def labelled(roots: pl.DataFrame, seed: int) -> pl.DataFrame:
    return label_families(roots, CHUNK.model_copy(update={"seed": seed}), Engine(nodes=1))


def master_chunks(pgn: Path, work: Path, count: int) -> list[pl.DataFrame]:
    roots = kept(work / "roots.parquet", partial(master_roots, pgn))
    slices = [roots.filter(pl.col("group") % SLICES == chunk) for chunk in range(count)]
    return [
        kept(work / f"masters-{chunk:02}.parquet", partial(labelled, games, chunk))
        for chunk, games in enumerate(slices)
    ]


@kernel
def replayed(start: Positions, moves: NDArray[np.uint16]) -> Positions:
    """The position before each move, and the last."""
    positions = np.empty((len(moves) + 1, 8), np.uint64)
    positions[0] = start[0]
    for ply, move in enumerate(moves):
        store(positions, ply + 1, play(load(positions, ply), move))
    return positions


def varied_openings(seed: int) -> NDArray[np.uint16]:
    """Openings that are reserved for tuning, each followed by random moves."""
    random = np.random.default_rng(seed)
    lines = random.permutation(book(tuning=True))[:OWN_PAIRS]
    for _ in range(RANDOM_PLIES):
        parents, moves, _ = children(np.array([replayed(START, line)[-1] for line in lines]))
        chosen = [random.choice(moves[parents == index]) for index in np.unique(parents)]
        lines = np.column_stack([lines[np.unique(parents)], chosen])
    return lines


def own_chunk(net: Nnue, seed: int) -> pl.DataFrame:
    """From games at depth 2 against the table `tuned`."""
    sides = Contestant(net, depth=2), Contestant(load_table("tuned"), depth=2)
    _, games = play_match(*sides, varied_openings(seed), seed)
    frames = []
    for number, game in enumerate(games):
        positions = replayed(START, game.moves[:LAST_PLY])[:-1]
        frames.append(to_frame(positions).with_row_index("ply").with_columns(game=number))
    return labelled(split_by_game(pl.concat(frames), HELD_OUT)[0], seed)


def joined(chunks: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Each position once, and each chunk's games and families with numbers of their own."""
    numbered = (
        chunk.with_columns(pl.col("group", "family") + number * IDS)
        for number, chunk in enumerate(chunks)
    )
    labels = pl.concat(numbered)
    _, first = np.unique(mirror_keys(from_frame(labels)), return_index=True)
    return labels[np.sort(first)]


def train(chunks: Sequence[pl.DataFrame], arm: ContextArm, path: Path) -> Nnue:
    if not path.exists():
        shards = path.with_suffix("")
        with atomic_folder(shards) as scratch:
            note(f"Training on {write_families(scratch, joined(chunks))['train']:,} positions")
        seed_all(0)
        module = ContextModule(arm.net, width=arm.width, contrast=arm.contrast, outlier=arm.outlier)
        data = ContextData(arm.batch_size, folder=shards)
        result = fit(module, data, arm, Hardware(), seed=0, progress=True)
        note(f"Validation MSE {result.val_mse:.4f}")
        with atomic_file(path) as scratch:
            scratch.write_bytes(to_nnue(weights_of(module.nets[0]), "nnue").npz())
    return read_nnue(path, "nnue")


def own_chunks(pgn: Path, work: Path, count: int) -> list[pl.DataFrame]:
    first = train(master_chunks(pgn, work, FIRST_CHUNKS), FIRST_NET, work / "first.npz")
    return [
        kept(work / f"own-{chunk:02}.parquet", partial(own_chunk, first, SLICES + chunk))
        for chunk in range(count)
    ]


def main(pgn: Path, work: Path) -> None:
    chunks = master_chunks(pgn, work, MASTER_CHUNKS) + own_chunks(pgn, work, OWN_CHUNKS)
    net = train(chunks, FINAL_NET, work / "final.npz")
    with atomic_file(FOLDER / "nnue.npz") as scratch:
        scratch.write_bytes(net.npz())
    write_text(TABLE, train(chunks, TABLE_NET, work / "table.npz").base.csv())


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
