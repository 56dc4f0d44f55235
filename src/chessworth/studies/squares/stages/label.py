"""Give the positions of a corpus an advantage in pawns."""

from chessworth.compute.frames import read_parquet, write_parquet
from chessworth.compute.progress import note
from chessworth.compute.settings import Settings
from chessworth.lab.engine import project_engine
from chessworth.lab.params import section
from chessworth.lab.project import DATA
from chessworth.studies.squares.method.labels import LabelSquares, label_pawns


class LabelCorpora(Settings):
    """The params section `label_squares`."""

    squares: LabelSquares
    """For the reference games."""
    player: LabelSquares
    """For the player's games."""


def run(corpus: str) -> None:
    settings = section(f"label_squares.{corpus}", LabelSquares)
    engine = project_engine(settings.nodes) if settings.source == "engine" else None
    positions, games = (
        read_parquet(DATA / "games" / corpus / f"{name}.parquet") for name in ("positions", "games")
    )
    labels = label_pawns(positions, settings, engine, games)
    write_parquet(DATA / "labels" / f"{corpus}.parquet", labels)
    searched = f"; {engine.searched:,} needed a new search" if engine else ""
    note(f"Labelled {labels.height:,} positions with {labels['source'][0]}{searched}.")
