"""Read one study's games: `ingest.CORPUS` in params.yaml becomes data/games/CORPUS."""

from chessworth.compute.errors import ChessworthError
from chessworth.compute.progress import note
from chessworth.games.ingest import ingest
from chessworth.games.reading import find_files
from chessworth.games.settings import Corpus
from chessworth.lab.params import section
from chessworth.lab.project import DATA


def run(corpus: str) -> None:
    settings = section(f"ingest.{corpus}", Corpus)
    files = find_files([settings.games], settings.glob)
    # DVC would cache a part of the games as if it were all of them.
    counts = ingest(
        files,
        DATA / "games" / corpus,
        settings,
        settings.keep_duplicates,
        force=True,
        refuse_truncated=True,
    )
    if not counts.games:
        raise ChessworthError(
            f"No game of {settings.games} is left ({counts}). Change ingest.{corpus}."
        )
    note(f"{corpus}: {counts}")
