from chessworth.games.ingest import DATASET_FILES
from chessworth.games.ingest import GAMES as GAMES
from chessworth.games.ingest import POSITIONS as POSITIONS


def dataset_marks(prefix: str) -> dict[str, str]:
    return {prefix + name: "" for name in DATASET_FILES}
