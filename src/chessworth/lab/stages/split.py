"""Split a study's labelled positions by game."""

from chessworth.compute.atomic import write_json
from chessworth.compute.frames import read_parquet, write_parquet
from chessworth.compute.progress import note
from chessworth.games.split import Split, split_by_game
from chessworth.lab.params import section
from chessworth.lab.project import DATA, REPORTS


def run(study: str, rows: str = "all") -> None:
    """With `rows` set to "distinct", a position counts once, however often it arose."""
    labels = read_parquet(DATA / "labels" / f"{study}.parquet")
    parts, counts = split_by_game(labels, section("split", Split), distinct=rows == "distinct")
    write_parquet(DATA / "splits" / f"{study}.parquet", parts)
    write_json(REPORTS / "counts" / f"split_{study}.json", counts)
    note(
        "{train:,} training, {validation:,} validation and {test:,} test positions, after dropping "
        "{validation_dropped:,} and {test_dropped:,} that an earlier part has seen.".format(
            **counts
        )
    )
