"""Give every position of 3 to 5 pieces its exact value."""

from chessworth.compute.atomic import write_json
from chessworth.compute.frames import read_parquet, write_parquet
from chessworth.compute.progress import note
from chessworth.lab.engine import project_engine
from chessworth.lab.params import section
from chessworth.lab.project import DATA, REPORTS
from chessworth.studies.endgames.method.labels import LabelEndgames, label_endgames, open_tables


def run() -> None:
    settings = section("label_endgames", LabelEndgames)
    positions = read_parquet(DATA / "games" / "endgames" / "positions.parquet")
    engine = project_engine(settings.engine_nodes) if settings.use_engine else None
    labels, counts = label_endgames(positions, settings, open_tables(settings.tables), engine)
    write_parquet(DATA / "labels" / "endgames.parquet", labels)
    write_json(REPORTS / "counts" / "label_endgames.json", counts)
    note(f"{counts['exact']:,} of {counts['positions']:,} distinct positions have an exact value.")
    if "engine_agreement" in counts:
        note(
            f"The engine labelled {counts['by_engine']:,}. Where a table has the value, the engine "
            f"agrees with {counts['engine_agreement']:.1%}."
        )
