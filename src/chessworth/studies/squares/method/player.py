"""One player's games, and the colour that the player had in each."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from chessworth.compute.errors import ChessworthError
from chessworth.games.players import match_player


class Player(NamedTuple):
    name: str
    """The first name asked for."""
    spellings: dict[str, int]
    """The names that matched, with their games, commonest first."""
    sides: pl.DataFrame
    """`game`, and `side`: 1 where the player had White, and -1 for Black."""

    @property
    def matched(self) -> str:
        return "; ".join(f"{name} ({games:,})" for name, games in self.spellings.items())


def find_player(games: pl.DataFrame, names: Sequence[str]) -> Player:
    """Find a player in a table of games. A ChessworthError lists the candidates if that fails."""
    counted = pl.concat([games["white"], games["black"]]).rename("name").value_counts()
    spellings = dict(counted.sort("count", "name", descending=[True, False]).iter_rows())
    matched = set(match_player(names, spellings))
    white, black = (pl.col(colour).is_in(matched).cast(pl.Int8) for colour in ("white", "black"))
    sides = games.select("game", side=white - black).filter(pl.col("side") != 0)
    if sides.is_empty():
        raise ChessworthError(
            f"In every game found, both White and Black match {', '.join(names)}. Name one person."
        )
    found = {name: count for name, count in spellings.items() if name in matched}
    return Player(names[0].removeprefix("="), found, sides)
