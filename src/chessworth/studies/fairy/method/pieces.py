"""Pieces by name."""

import re
from dataclasses import dataclass

from chessworth.compute.errors import ChessworthError
from chessworth.studies.fairy.method.betza import Ray, parse_betza

DISTINCT = {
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
    "centaur": "KN",
    "champion": "WAD",
    "commoner": "K",
    "dabbaba": "D",
    "dragon-horse": "BW",
    "dragon-king": "RF",
    "elephant": "nA",
    "gold": "WfF",
    "grasshopper": "gQ",
    "horse": "nN",
    "nightrider": "NN",
    "silver": "FfW",
    "vao": "mBcpB",
    "wazir": "W",
    "wizard": "FC",
    "zebra": "Z",
}
"""Each built-in piece once, under its main name."""
OTHER_NAMES = {
    "amazon": ("maharajah", "superqueen"),
    "archbishop": ("cardinal", "princess", "janus", "paladin", "hawk"),
    "commoner": ("king", "man", "mann", "guard"),
    "dabbaba": ("dabbabah", "war-machine"),
    "dragon-horse": ("crowned-bishop",),
    "dragon-king": ("crowned-rook", "bers"),
    "ferz": ("fers", "met"),
    "gold": ("gold-general",),
    "horse": ("mao",),
    "marshall": ("chancellor", "marshal", "empress"),
    "nightrider": ("knightrider", "night-rider"),
    "pao": ("cannon",),
    "silver": ("silver-general", "khon"),
    "wazir": ("vizir", "vizier"),
}
BUILT_IN = DISTINCT | {
    other: DISTINCT[name] for name, others in OTHER_NAMES.items() for other in others
}
ORTHODOX = {"queen": 9, "rook": 5, "bishop": 3, "knight": 3, "pawn": 1}
"""The customary values in pawns, which the article also takes as given."""
SCALE = {"queen": 9.5, "rook": 5.0, "bishop": 3.25, "knight": 3.25, "pawn": 1.0}
"""The values that played and calibrated ones are measured by, as in H. G. Muller's tests."""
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
                f"use one of: {', '.join(sorted(DISTINCT))}."
            )
        name, betza = key, BUILT_IN[key]
    return Piece(name, betza.strip(), parse_betza(betza))
