"""The three ways to colour a multiway graph, shared by the page and GraphML."""

import colorsys
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from chessworth.pages.boards import DIVERGING, Scale
from chessworth.studies.multiway.method.analysis import Analysis

Colouring = Literal["distance", "community", "value"]
COLOURINGS: tuple[Colouring, ...] = get_args(Colouring)
COLOURING_NAMES = {"distance": "king distance", "community": "community", "value": "value"}

MATE, UNPROVEN = "#e4002b", "#c4c9cf"
DISTANCES = ("#f0b400", "#7ac143", "#1fa187", "#277f8e", "#3e4989", "#440154")
"""For distances 2 to 7: wavelengths fall, and so does lightness, for colour-blind readers."""
_SCORES = Scale(0, 1, "", (*DIVERGING[:2], UNPROVEN, *DIVERGING[-2:]))


class Key(NamedTuple):
    """Each vertex's class; and each class's name and colour. Later classes are drawn on top."""

    classes: NDArray[np.int64]
    names: list[str]
    colours: list[str]


def community_colour(number: int) -> str:
    """Hues a golden angle apart, so that any few in a row differ."""
    channels = colorsys.hls_to_rgb((0.58 + 0.382 * number) % 1, (0.42, 0.6, 0.3)[number % 3], 0.65)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def colour_key(analysis: Analysis, colouring: Colouring) -> Key:
    if colouring == "distance":
        classes = np.where(analysis.plies_to_mate == 0, len(DISTANCES), analysis.distance - 2)
        return Key(classes, [*map(str, range(2, 8)), "checkmate"], [*DISTANCES, MATE])
    if colouring == "community":
        numbers = range(analysis.summary.communities)
        return Key(analysis.community, [*map(str, numbers)], [*map(community_colour, numbers)])
    if analysis.summary.evaluator:
        scores = np.linspace(0, 1, 11)
        classes = np.rint(analysis.score * 10).astype(np.int64)
        return Key(classes, [f"{x:.1f}" for x in scores], [_SCORES.colour(x) for x in scores])
    return Key(
        np.nan_to_num(analysis.score + 1).astype(np.int64),
        ["no mate proven", "Black mates", "White mates"],
        [UNPROVEN, DIVERGING[0], DIVERGING[-1]],
    )
