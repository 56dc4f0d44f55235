"""What a TABLE argument stands for."""

from pathlib import Path

from chessworth.search.shipped.named import TERM_NAMES, load_table, term_weights
from chessworth.studies.arena.method.match import Contestant


def load_contestant(
    text: str | Path, depth: int | None = None, nodes: int | None = None
) -> Contestant:
    """A table's name or path, which may be followed by +mobility or +influence."""
    table, plus, term = str(text).rpartition("+")
    if plus and term in TERM_NAMES and not isinstance(text, Path):
        return Contestant(load_table(table), depth, nodes, term, term_weights(term))
    return Contestant(load_table(text), depth, nodes)
