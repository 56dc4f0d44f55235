"""What a PLAYER argument stands for: a table, the package's net, or a saved model."""

from pathlib import Path

from chessworth.evaluators.protocol import Evaluator
from chessworth.search.analysis import Quiescence
from chessworth.search.match import Contestant
from chessworth.search.shipped.named import (
    TERM_NAMES,
    load_net,
    load_table,
    origin,
    term_weights,
)
from chessworth.studies.arena.method.terms import WeightedTerm


def is_model(player: str | Path) -> bool:
    """Whether this is a model's folder, that folder at a revision, or an MLflow URI."""
    if isinstance(player, str) and origin(player):
        return False
    path = Path(player).expanduser()
    return path.is_dir() or (not path.exists() and ("@" in str(player) or ":/" in str(player)))


def load_player(player: str | Path) -> Evaluator:
    """The static evaluator of a table, a net or a model."""
    if player == "nnue":
        return load_net()
    if not is_model(player):
        return load_table(player)
    from chessworth.lab.models import load_evaluator

    evaluator = load_evaluator(Path(player).expanduser())
    return evaluator.evaluator if isinstance(evaluator, Quiescence) else evaluator


def load_contestant(
    player: str | Path,
    depth: int | None = None,
    nodes: int | None = None,
    movetime: float | None = None,
) -> Contestant:
    """As `load_player`, but the name may be followed by +mobility or +influence."""
    base, plus, term = str(player).rpartition("+")
    if plus and term in TERM_NAMES and isinstance(player, str):
        added = WeightedTerm(term, term_weights(term))
        return Contestant(load_player(base), depth, nodes, movetime, added)
    return Contestant(load_player(player), depth, nodes, movetime)


def described(player: str | Path) -> str:
    """A sentence that says which values a PLAYER stands for."""
    name = str(player)
    for term in TERM_NAMES:
        name = name.removesuffix(f"+{term}")
    if isinstance(player, str) and (source := origin(name)):
        return f"The {'net' if name == 'nnue' else 'table'} {name} is {source}."
    return f"{name} is {'a saved model' if is_model(name) else 'a table from a file'}."
