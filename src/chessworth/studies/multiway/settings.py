"""The params section `multiway`, and its part of the `check` stage."""

from pydantic import Field

from chessworth.board.notation import parse_fen
from chessworth.compute.errors import ChessworthError
from chessworth.compute.settings import Settings

MAX_VERTICES = 1_000_000


class Multiway(Settings):
    fen: str = "8/6Q1/8/8/8/5K2/7k/8 w - - 10 6"
    """The first position. The default is the paper's queen ending."""
    depth: int = Field(default=4, ge=0, le=10_000)
    """Plies from the first position."""
    symmetry: bool = True
    """Merge positions that are mirror images or rotations of each other."""
    max_vertices: int = Field(MAX_VERTICES, ge=1, le=50_000_000)
    """A graph that would be larger is refused."""
    seed: int = Field(default=0, ge=0)
    """For the communities and the layout."""


def check(settings: Multiway) -> None:
    try:
        parse_fen(settings.fen)
    except ChessworthError as error:
        raise ChessworthError(f"params.yaml: multiway.fen: {error}") from None
