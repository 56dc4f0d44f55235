"""Give every position of a corpus an advantage in pawns."""

from chessworth.compute.frames import read_parquet, write_parquet
from chessworth.compute.progress import note
from chessworth.evaluators.labelling import label_pawns
from chessworth.evaluators.settings import LabelSquares
from chessworth.pipeline.engine import project_engine
from chessworth.pipeline.params import section
from chessworth.pipeline.project import DATA


def run(corpus: str) -> None:
    settings = section(f"label_squares.{corpus}", LabelSquares)
    engine = project_engine(settings.nodes) if settings.source == "engine" else None
    labels = label_pawns(
        read_parquet(DATA / "games" / corpus / "positions.parquet"), settings, engine
    )
    write_parquet(DATA / "labels" / f"{corpus}.parquet", labels)
    searched = f"; {engine.searched:,} needed a new search" if engine else ""
    note(f"Labelled {labels.height:,} positions with {labels['source'][0]}{searched}.")
