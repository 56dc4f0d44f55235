"""Families of openings: few enough that a player meets each one often."""

import bisect
import re

_FIRST_CODES = {
    "A00": "Irregular openings",
    "A01": "Nimzo-Larsen Attack",
    "A02": "Bird's Opening",
    "A04": "Réti Opening",
    "A10": "English Opening",
    "A40": "Queen's Pawn Game",
    "A43": "Benoni Defence",
    "A45": "Indian Defence",
    "A56": "Benoni Defence",
    "A80": "Dutch Defence",
    "B00": "1.e4 with a rare reply",
    "B01": "Scandinavian Defence",
    "B02": "Alekhine's Defence",
    "B06": "Pirc and Modern Defences",
    "B10": "Caro-Kann Defence",
    "B20": "Sicilian Defence",
    "C00": "French Defence",
    "C20": "King's Pawn Game",
    "C21": "Centre Game",
    "C23": "Bishop's Opening",
    "C25": "Vienna Game",
    "C30": "King's Gambit",
    "C40": "King's Pawn Game",
    "C41": "Philidor Defence",
    "C42": "Petrov's Defence",
    "C44": "Scotch and Ponziani Openings",
    "C46": "Three and Four Knights Games",
    "C50": "Italian Game",
    "C60": "Ruy Lopez",
    "D00": "Queen's Pawn Game",
    "D06": "Queen's Gambit",
    "D10": "Slav Defence",
    "D20": "Queen's Gambit",
    "D43": "Semi-Slav Defence",
    "D50": "Queen's Gambit",
    "D70": "Grünfeld Defence",
    "E00": "Catalan Opening",
    "E10": "Indian Defence",
    "E12": "Queen's Indian Defence",
    "E20": "Nimzo-Indian Defence",
    "E60": "King's Indian Defence",
}
"""Each name holds from its ECO code up to the next one listed."""


def opening_family(eco: str | None, first_moves: str | None) -> str | None:
    """The family of an ECO code; for a game without one, its first moves, such as "1.e4 c5"."""
    if not eco or not re.match(r"[A-E][0-9][0-9]", eco):
        return first_moves
    codes = list(_FIRST_CODES)
    return _FIRST_CODES[codes[bisect.bisect_right(codes, eco[:3]) - 1]]
