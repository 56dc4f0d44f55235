"""Pieces by name."""

import re
from dataclasses import dataclass

from chessworth.compute.errors import ChessworthError
from chessworth.studies.fairy.method.betza import Ray, parse_betza

BUILT_IN = {
    "queen": "Q",
    "rook": "R",
    "bishop": "B",
    "knight": "N",
    "pawn": "fmWfcF",
    "archbishop": "BN",
    "pao": "mRcpR",
    "marshall": "RN",
    "ferz": "F",
    "lance": "fR",
    "alfil": "A",
    "amazon": "QN",
    "camel": "C",
    "cannon": "mRcpR",
    "centaur": "KN",
    "champion": "WAD",
    "chancellor": "RN",
    "dabbaba": "D",
    "dragon-horse": "BW",
    "dragon-king": "RF",
    "elephant": "nA",
    "gold": "WfF",
    "grasshopper": "gQ",
    "horse": "nN",
    "king": "K",
    "mann": "K",
    "nightrider": "NN",
    "silver": "FfW",
    "vao": "mBcpB",
    "wazir": "W",
    "wizard": "FC",
    "zebra": "Z",
}
ORTHODOX = {"queen": 9, "rook": 5, "bishop": 3, "knight": 3, "pawn": 1}
"""The customary values in pawns, which the article also takes as given."""
ARTICLE_PIECES = (*ORTHODOX, "archbishop", "pao", "marshall", "ferz", "lance")


@dataclass(frozen=True)
class Piece:
    name: str
    betza: str
    rays: frozenset[Ray]

    @property
    def promotes(self) -> bool:
        """The article promotes the orthodox pawn and nothing else, not even the lance."""
        return self.rays == parse_betza(BUILT_IN["pawn"])


def piece(name: str, betza: str | None = None) -> Piece:
    """A built-in piece, or a new one from its notation. Bad input is a ChessworthError."""
    name = name.strip()
    if not name or len(name) > 40 or not name.isprintable():
        raise ChessworthError(
            f"{name[:40]!r} is not a piece's name. Give 1 to 40 printable characters."
        )
    if betza is None:
        key = re.sub("[ _]", "-", name.lower())
        if key not in BUILT_IN:
            raise ChessworthError(
                f"No built-in piece is called {name!r}. Write NAME=BETZA, as in amazon=QN, or "
                f"use one of: {', '.join(sorted(BUILT_IN))}."
            )
        name, betza = key, BUILT_IN[key]
    return Piece(name, betza.strip(), parse_betza(betza))
