"""Give every endgame its degree and its random-walk scores."""

from chessworth.compute.frames import read_parquet, write_parquet
from chessworth.compute.progress import note
from chessworth.lab.params import section
from chessworth.lab.project import DATA
from chessworth.studies.endgames.method.classes import classify
from chessworth.studies.endgames.settings import Classify


def run() -> None:
    settings = section("classify", Classify)
    classified = classify(read_parquet(DATA / "splits" / "endgames.parquet"), settings)
    write_parquet(DATA / "classified" / "endgames.parquet", classified)
    note(f"Classified {classified.height:,} endgames, with {settings.walks} walks from each.")
