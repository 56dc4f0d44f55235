"""The whole of params.yaml."""

from pathlib import Path

from chessworth.compute.errors import ChessworthError
from chessworth.compute.settings import Settings
from chessworth.evaluators.settings import EngineSettings, LabelEndgames, LabelSquares
from chessworth.games.settings import Corpora
from chessworth.games.split import Split
from chessworth.learning.settings import Hardware
from chessworth.pipeline.params import read_params
from chessworth.pipeline.project import PARAMS
from chessworth.pipeline.sweeps.settings import Sweep
from chessworth.studies.endgames.settings import Classify, Endgames, TrainEndgames
from chessworth.studies.fairy.settings import Fairy
from chessworth.studies.influence.settings import Influence
from chessworth.studies.multiway.settings import Multiway
from chessworth.studies.shapley.settings import Shapley
from chessworth.studies.squares.settings import Squares


class LabelCorpora(Settings):
    squares: LabelSquares
    """For the reference games."""
    player: LabelSquares
    """For the player's games."""


class Params(Settings):
    engine: EngineSettings
    hardware: Hardware
    ingest: Corpora
    label_squares: LabelCorpora
    label_endgames: LabelEndgames
    split: Split
    squares: Squares
    classify: Classify
    train_endgames: TrainEndgames
    endgames: Endgames
    sweep: Sweep
    multiway: Multiway
    shapley: Shapley
    influence: Influence
    fairy: Fairy

    def check_paths(self) -> None:
        paths = {f"ingest.{name}.games": corpus.games for name, corpus in self.ingest}
        paths |= {"label_endgames.tables": self.label_endgames.tables}
        paths |= {"engine.path": self.engine.path}
        for key, path in paths.items():
            if not path.exists():
                fix = "Run `chessworth setup`" if key == "engine.path" else "Correct the path"
                raise ChessworthError(f"{PARAMS}: {key} is {path}, which does not exist. {fix}.")


def check_params(path: Path = PARAMS) -> Params:
    """Validate every section; a ChessworthError names each unknown key and bad value."""
    values = read_params(path)
    try:
        params = Params.checked(values)
    except ChessworthError as error:
        raise ChessworthError(f"{path}: {error}") from None
    if params.sweep.arm not in params.train_endgames.arms:
        raise ChessworthError(f"{path}: sweep.arm must be one of train_endgames.arms.")
    return params
