"""Before any training, make the square models' callbacks, and record their plug-ins' digests."""

from chessworth.compute.errors import ChessworthError
from chessworth.learning.plugins import digest_lines
from chessworth.studies.squares.settings import Squares


def check(settings: Squares) -> dict[str, str]:
    for name in ("paper", "adjusted"):
        for callback in getattr(settings, name).callbacks:
            from chessworth.learning.callbacks import make_callback

            try:
                make_callback(callback)
            except ChessworthError as error:
                raise ChessworthError(f"squares.{name}.callbacks: {error}") from None
    return {"plugins/squares": digest_lines(settings.paper.plugins + settings.adjusted.plugins)}
