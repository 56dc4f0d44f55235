"""The study's part of the `check` stage."""

from chessworth.board.notation import parse_fen
from chessworth.compute.errors import ChessworthError
from chessworth.studies.multiway.settings import Multiway


def check(settings: Multiway) -> None:
    try:
        parse_fen(settings.fen)
    except ChessworthError as error:
        raise ChessworthError(f"params.yaml: multiway.fen: {error}") from None
