"""Read Ralph Betza's notation for how a piece moves. docs/fairy.md lists what is supported."""

import re
from dataclasses import dataclass
from typing import Literal, TypeAlias

from chessworth.compute.errors import ChessworthError

MAX_LENGTH = 100
UNLIMITED = 7

Step: TypeAlias = tuple[int, int]
"""Squares to the right and forward, as the piece's owner sees them."""

_ATOMS = {
    "W": (1, 0),
    "F": (1, 1),
    "D": (2, 0),
    "N": (2, 1),
    "A": (2, 2),
    "H": (3, 0),
    "C": (3, 1),
    "L": (3, 1),
    "Z": (3, 2),
    "J": (3, 2),
    "G": (3, 3),
}
_SHORTHANDS = {"K": "WF", "R": "W", "B": "F", "Q": "WF"}
_DIRECTIONS = "fblrvsh"
_MODIFIERS = "mceinpg" + _DIRECTIONS
_TERM = re.compile(r"([a-z]*)([A-Z])(\2?)([0-9]*)")
_PAIRS = re.compile(r"ff|bb|ll|rr|[fb][lrsh]|[lr][fbvh]|h[lr]|.")
_ACROSS = {"f": "s", "b": "s", "l": "v", "r": "v"}


@dataclass(frozen=True)
class Ray:
    """One direction of one part of a piece: `step`, taken up to `reach` times."""

    step: Step
    reach: int
    moves: bool
    captures: bool
    manner: Literal["plain", "lame", "hopper", "grasshopper"]


def parse_betza(notation: str) -> frozenset[Ray]:
    """The rays of a piece. Anything not supported is a ChessworthError that names the letter."""
    text = notation.strip()
    try:
        if not 0 < len(text) <= MAX_LENGTH:
            raise ValueError(f"it must have 1 to {MAX_LENGTH} characters, as in BN or mRcpR")
        _check_letters(text)
        terms = {term: _rays(*term) for term in _TERM.findall(text)}
        rays = frozenset(ray for term in terms if "i" not in term[0] for ray in terms[term])
        if not rays:
            raise ValueError("'i' marks a first move, and the piece cannot move after it")
        return rays
    except ValueError as error:
        raise ChessworthError(f"Cannot read the Betza notation {text[:40]!r}: {error}.") from None


def caveats(notation: str) -> list[str]:
    """Where a reading of valid notation may not be what its writer expects."""
    found = []
    for modifiers, atom, _, _ in _TERM.findall(notation):
        if "e" in modifiers or "i" in modifiers:
            found.append("en passant captures (e) and first moves (i) are not counted")
        elif atom in "KQ" and re.search("[fb][lrs]|[lr][fbv]", modifiers):
            parts = "".join(modifiers + part for part in ("WF" if atom == "K" else "RB"))
            found.append(f"{modifiers}{atom} is read as {parts}, unlike in Fairy-Stockfish")
    return list(dict.fromkeys(found))


def _check_letters(text: str) -> None:
    capitals = "".join([*_ATOMS, *_SHORTHANDS])
    for letter in text:
        if letter not in capitals + _MODIFIERS + "0123456789":
            raise ValueError(
                f"{letter!r} is not supported. Use the atoms {capitals}, the modifiers "
                f"{_MODIFIERS} before them and a range after them"
            )
    if stray := _TERM.sub("", text):
        place = "after" if stray[0].isdigit() else "before"
        raise ValueError(f"{stray[0]!r} must stand {place} an atom, as in fR4")


def _rays(modifiers: str, atom: str, doubled: str, digits: str) -> list[Ray]:
    if doubled and atom in _SHORTHANDS:
        raise ValueError(f"{atom!r} cannot be doubled. Write R, B or Q for a slider")
    reach = UNLIMITED if doubled or atom in "RBQ" else 1
    if digits:
        reach = min(int(digits) or UNLIMITED, UNLIMITED)
    manner = _manner(modifiers, atom, reach)
    if "e" in modifiers and not {"m", "c"} & set(modifiers):
        raise ValueError("'e' must go with 'c' or 'm', as in fceF")
    moves = "m" in modifiers or "c" not in modifiers
    captures = "c" in modifiers or "m" not in modifiers
    # Another modifier between two directions keeps them from being read as a pair.
    directions = re.findall(f"[{_DIRECTIONS}]+", modifiers)
    return [
        Ray(step, reach, moves, captures, manner)
        for part in _SHORTHANDS.get(atom, atom)
        for step in _steps(*_ATOMS[part], directions, atom in "KQ")
    ]


def _manner(
    modifiers: str, atom: str, reach: int
) -> Literal["plain", "lame", "hopper", "grasshopper"]:
    letters = sorted(set(modifiers) & set("npg"))
    if not letters:
        return "plain"
    if len(letters) > 1:
        raise ValueError(f"{letters[0]!r} and {letters[1]!r} cannot be combined. Keep one")
    if letters == ["n"]:
        if atom not in "DNAHG":
            raise ValueError(f"'n' needs a leap with one path (D, N, A, H or G), not {atom!r}")
        return "lame"
    if reach == 1:
        raise ValueError(f"{letters[0]!r} needs a rider to hop with, as in {letters[0]}R")
    return "hopper" if letters == ["p"] else "grasshopper"


def _steps(long: int, short: int, directions: list[str], eight_ways: bool) -> set[Step]:
    steps = {
        (across * x, ahead * y)
        for x, y in ((long, short), (short, long))
        for across in (1, -1)
        for ahead in (1, -1)
    }
    if not directions:
        return steps
    names = [name for run in directions for name in _PAIRS.findall(run)]
    if "h" in names or (short in (0, long) and {"hl", "hr"} & set(names)):
        raise ValueError(
            "'h' must follow f, b, l or r, as in fhN, or lead l or r on an oblique leap, as in hrN"
        )
    if not short:
        # An orthogonal atom has a direction for each letter, so its letters never pair up. Half
        # of a king or queen takes in the line that divides the halves, as in Fairy-Stockfish.
        halves = (n.replace("h", _ACROSS[n[0]] * eight_ways) if "h" in n else n for n in names)
        names = list("".join(halves))
    return {step for step in steps for name in names if _points(step, name)}


def _points(step: Step, name: str) -> bool:
    """The last letter of `name` is where the step's longer leg points; the first, how it leans."""
    x, y = step
    leans = {"f": y > 0, "b": y < 0, "l": x < 0, "r": x > 0, "v": y != 0, "s": x != 0}
    if name[0] == "h":  # chiral: the shorter leg turns to the right or left of the longer
        return ((x * y > 0) == (abs(y) > abs(x))) == (name == "hr")
    if name[-1] == "h":
        return leans[name[0]]
    longer = abs(y) >= abs(x) if name[-1] in "fbv" else abs(x) >= abs(y)
    return longer and leans[name[0]] and leans[name[-1]]
