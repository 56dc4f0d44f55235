import polars as pl
import pytest

from chessworth.games.ingest import ingest
from chessworth.games.settings import GameFilter
from chessworth.games.split import Split, split_by_game
from chessworth.studies.endgames.method.labels import LabelEndgames, label_endgames, open_tables
from chessworth.studies.endgames.settings import Classify
from chessworth.studies.endgames.stages.classify import classify
from tests.conftest import ROOT


@pytest.fixture(scope="session")
def walks():
    return Classify(walks=4, max_plies=40)


@pytest.fixture(scope="session")
def classified(tmp_path_factory, walks):
    """The endings of 400 of the starter's games, as the `classify` stage leaves them."""
    folder, starter = tmp_path_factory.mktemp("endgames"), ROOT / "data/starter"
    ingest([starter / "endgames.pgn.zst"], folder, GameFilter(max_pieces=5, max_games=400))
    positions = pl.read_parquet(folder / "positions.parquet")
    tables = open_tables(starter / "endgame-wdl.csv.zst")
    labels, _ = label_endgames(positions, LabelEndgames(), tables)
    return classify(split_by_game(labels, Split(), distinct=True)[0], walks)
