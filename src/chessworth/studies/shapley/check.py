"""The study's part of the `check` stage."""

from chessworth.board.notation import parse_fen
from chessworth.compute.errors import ChessworthError
from chessworth.studies.shapley.method.claims import example_board
from chessworth.studies.shapley.settings import Shapley


def check(settings: Shapley) -> dict[str, str]:
    """The stage depends on the positions through this: they may be in a file or in the params."""
    where = "params.yaml: shapley.compare.fen"
    try:
        parse_fen(settings.compare.fen)
        where = "shapley.positions, in params.yaml or the file that it names"
        for example in settings.positions:
            example_board(example)
    except ChessworthError as error:
        raise ChessworthError(f"{where}: {error}") from None
    return {"shapley": settings.model_dump_json(include={"positions"}) + "\n"}
