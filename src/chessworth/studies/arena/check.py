"""Before any work, see that the arena's params can be carried out."""

from chessworth.compute.errors import ChessworthError
from chessworth.learning.plugins import digest_lines
from chessworth.search.book.openings import openings
from chessworth.studies.arena.settings import Arena, FitArena


def check_fit(settings: FitArena) -> dict[str, str]:
    for callback in settings.tuned.callbacks:
        from chessworth.learning.callbacks import make_callback

        try:
            make_callback(callback)
        except ChessworthError as error:
            raise ChessworthError(f"fit_arena.tuned.callbacks: {error}") from None
    return {"plugins/arena": digest_lines(settings.tuned.plugins)}


def check_matches(settings: Arena) -> dict[str, str]:
    for name, match in settings:
        try:
            openings(match.games // 2 if match else 0, 0)
        except ChessworthError as error:
            raise ChessworthError(f"arena.{name}.games: {error}") from None
    return {}
