"""What a PLAYER argument stands for: a table, the package's net, or a saved model."""

from pathlib import Path

from chessworth.evaluators.protocol import Evaluator
from chessworth.lab.models import load_evaluator
from chessworth.lab.references import locate, names_a_model
from chessworth.search.analysis import Quiescence
from chessworth.search.match import Contestant
from chessworth.search.shipped.named import TERM_NAMES, load_named, origin, term_weights
from chessworth.studies.arena.method.terms import WeightedTerm


def is_model(player: str | Path) -> bool:
    """Whether this names a saved model. A built-in name or a table's file comes first."""
    path = Path(player).expanduser()
    if (isinstance(player, str) and origin(player)) or path.is_file():
        return False
    untrained = path.parts[:1] == ("models",) and not path.exists()
    return untrained or names_a_model(player) or names_a_model(path)


def load_player(player: str | Path) -> Evaluator:
    """The static evaluator of a table, a net or a model."""
    if not is_model(player):
        return load_named(player)
    located = locate(player)
    with located.plugins():
        evaluator = load_evaluator(located.folder, located.name)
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
