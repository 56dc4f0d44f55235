"""Disturb positions of the reference games, and label them with the engine."""

from chessworth.compute.frames import read_parquet, write_parquet
from chessworth.compute.progress import note
from chessworth.lab.engine import project_engine
from chessworth.lab.params import section
from chessworth.studies.arena.method.labels import label_families
from chessworth.studies.arena.settings import GAMES, LABELS, Disturbance


def run() -> None:
    settings = section("label_arena", Disturbance)
    engine = project_engine(settings.nodes)
    labels = label_families(read_parquet(GAMES), settings, engine)
    write_parquet(LABELS, labels)
    note(f"Kept {labels.height:,} quiet positions; {engine.searched:,} needed a new search.")
