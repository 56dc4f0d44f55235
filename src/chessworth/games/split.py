"""Split positions into training, validation and test parts, without leaks between them."""

from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field, model_validator
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from chessworth.board.bits import mix
from chessworth.board.position import COLUMNS, from_frame
from chessworth.board.symmetry import hashes, mirror_keys
from chessworth.compute.errors import ChessworthError
from chessworth.compute.settings import Settings

PARTS = ("train", "validation", "test")

SHARE_OF_SHORTER, SHARE_OF_LONGER = 0.8, 0.5
"""Near-copies have in common at least these shares of each one's positions.

The first allows for a mistyped move or another move order, the second for a score that was cut
short. Without the second, every short draw would tie together the games of its opening.
"""


class Split(Settings):
    validation: float = Field(default=0.1, gt=0, lt=1)
    """The share of games that stops training and tunes params."""
    test: float = Field(default=0.1, gt=0, lt=1)
    """The share of games that is scored last."""
    seed: int = Field(default=0, ge=0, lt=2**63)
    """Chooses the games of each part."""

    @model_validator(mode="after")
    def _leaves_training(self) -> Self:
        if self.validation + self.test >= 1:
            raise ValueError("validation and test must add up to less than 1")
        return self


def _visits(games: NDArray[np.integer], keys: NDArray[np.uint64]) -> pl.DataFrame:
    """Each game's distinct positions, in the order of their hashes."""
    order = np.lexsort((games, keys))
    games, keys = games[order].astype(np.uint32), keys[order]
    new = np.ones(len(keys), bool)
    new[1:] = (keys[1:] != keys[:-1]) | (games[1:] != games[:-1])
    return pl.DataFrame({"game": games[new], "key": keys[new]})


def _near_copies(visits: pl.DataFrame) -> pl.DataFrame:
    """Pairs of games, as the columns `game` and `other`."""
    sizes = visits.group_by("game").len("size")
    shorter, longer = (
        bound("size", "size_right") for bound in (pl.min_horizontal, pl.max_horizontal)
    )
    # Comparing all games that share a position would be quadratic. Copies share rare positions,
    # so it is enough to try each game with the one before it at each of its positions.
    candidates = (
        visits.with_columns(other=pl.col("game").shift())
        .filter(pl.col("key") == pl.col("key").shift())
        .group_by("game", "other")
        .len("links")
        .join(sizes, on="game")
        .join(sizes, left_on="other", right_on="game")
        .filter(pl.col("links") >= 0.1 * shorter)
        .select("game", "other", shorter=shorter, longer=longer)
    )
    suspects = pl.concat([candidates["game"], candidates["other"]])
    visits = visits.filter(pl.col("game").is_in(suspects.implode()))
    return (
        candidates.join(visits, on="game")
        .join(visits, left_on=["other", "key"], right_on=["game", "key"], how="semi")
        .group_by("game", "other", "shorter", "longer")
        .len("common")
        .filter(
            pl.col("common") >= SHARE_OF_SHORTER * pl.col("shorter"),
            pl.col("common") >= SHARE_OF_LONGER * pl.col("longer"),
        )
    )


def _groups_of_games(visits: pl.DataFrame) -> NDArray[np.uint32]:
    pairs = _near_copies(visits)
    count = int(visits["game"].to_numpy().max(initial=0)) + 1
    links = np.ones(pairs.height, bool), (pairs["game"].to_numpy(), pairs["other"].to_numpy())
    _, groups = connected_components(coo_array(links, shape=(count, count)), directed=False)
    return groups.astype(np.uint32)


def groups_of_games(games: NDArray[np.integer], keys: NDArray[np.uint64]) -> NDArray[np.uint32]:
    """For each game, the number that it shares with its near-copies, from its positions' hashes."""
    return _groups_of_games(_visits(games, keys))


def game_groups(frame: pl.DataFrame) -> NDArray[np.uint32]:
    """For each row, the number that its game shares with its near-copies.

    Rows that hold only some plies of their games bring a `group`, found from the whole games.
    """
    if "group" in frame.columns:
        return frame["group"].to_numpy()
    games = frame["game"].to_numpy()
    return groups_of_games(games, hashes(from_frame(frame)))[games]


def split_by_game(
    frame: pl.DataFrame, settings: Split, *, distinct: bool = False
) -> tuple[pl.DataFrame, dict[str, int]]:
    """Add the columns `group` and `split`, drop what would leak, and count the rows.

    A group's part depends on the seed and its own positions, so adding games moves no others.
    Validation loses the positions that training has, and test those that either has, mirror
    images included. With `distinct`, a position is kept once within its part too.
    """
    games = frame["game"].to_numpy()
    visits = _visits(games, hashes(from_frame(frame)))
    if "group" in frame.columns:
        group_of_game = np.zeros(games.max(initial=0) + 1, np.uint32)
        group_of_game[games] = game_groups(frame)
    else:
        group_of_game = _groups_of_games(visits)
    content = np.zeros(group_of_game.max() + 1, np.uint64)
    np.add.at(content, group_of_game[visits["game"].to_numpy()], visits["key"].to_numpy())
    salt = np.uint64(mix(np.uint64(settings.seed)))
    draws = np.array([mix(value) for value in content ^ salt], np.uint64) / 2.0**64
    edges = [1 - settings.validation - settings.test, 1 - settings.test]
    groups = group_of_game[games]
    parts = np.searchsorted(edges, draws)[groups]

    keys = mirror_keys(from_frame(frame))
    leaks = pl.DataFrame({"key": keys, "part": parts}).select(
        pl.col("part") > pl.col("part").min().over("key")
    )
    marked = frame.with_columns(
        group=pl.Series(groups), split=pl.Series(PARTS).gather(parts), leak=leaks.to_series()
    )
    if distinct:
        marked = marked.unique([*COLUMNS, "split"], keep="first", maintain_order=True)

    counts = {"games": frame["game"].n_unique(), "groups": len(np.unique(groups))}
    for part in PARTS:
        leak = marked.filter(split=part)["leak"]
        counts[part] = int((~leak).sum())
        if part != "train":
            counts[f"{part}_dropped"] = int(leak.sum())
        if not counts[part]:
            raise ChessworthError(
                f"{counts['games']:,} games leave no positions for the {part} part. Give more "
                "games, or change the shares under `split`."
            )
    return marked.filter(~pl.col("leak")).drop("leak"), counts
