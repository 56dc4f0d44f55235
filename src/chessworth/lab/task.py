"""What a study declares in order to train nets.

A task names its dataset, builds its nets and says what they predict. From that, `lab` gives every
arm its stage, seeds, plug-ins, checkpoints, sweeps, MLflow runs, registered model, `compare` and
ONNX export.
"""

import copy
import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar, Unpack

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pytorch_lightning.utilities.seed import isolate_rng
from torch import nn

from chessworth.board.position import COLUMNS, Positions, from_frame
from chessworth.compute.frames import read_parquet
from chessworth.compute.progress import note
from chessworth.compute.sources import code_files, fingerprint
from chessworth.lab.params import section
from chessworth.lab.project import MODELS
from chessworth.lab.tracking import Run
from chessworth.learning.callbacks import seed_all
from chessworth.learning.data import RowData
from chessworth.learning.module import Regressor
from chessworth.learning.nets import Column, encoded, make_net, optional
from chessworth.learning.plugins import is_plugin, load_plugin
from chessworth.learning.rehearsal import example_batch
from chessworth.learning.saved import SavedModel
from chessworth.learning.settings import Hardware, NetChoice, TaskParams, Training, with_defaults
from chessworth.learning.training import Fit, FitOptions, fit

Arm = TypeVar("Arm", bound=Training)
Data = TypeVar("Data")


@dataclass(frozen=True)
class Objective:
    """What a sweep seeks."""

    metric: str
    label: str
    """Its name within a sentence."""
    maximise: bool = False
    digits: int = 5

    def metrics(self, value: float) -> dict[str, float]:
        """A trial's value as its run logs it."""
        return {self.metric: value, f"best_{self.metric}": value}


@dataclass(frozen=True)
class Predictions:
    """A model's answers for held-out rows. Each array has an entry for each example."""

    rows: NDArray[np.intp]
    """The row that an example is from. A row may give none, or one for each of its pieces."""
    predicted: NDArray[np.float64]
    targets: NDArray[np.floating]
    correct: NDArray[np.bool_] | None = None
    """Where the targets are classes too, whether the nearest one is right."""
    meaning: str = ""
    """What the targets are, where that is not the task's usual `target`."""

    @property
    def errors(self) -> NDArray[np.float64]:
        """The squared errors."""
        return (self.predicted - self.targets) ** 2


@dataclass(frozen=True)
class Network:
    """A trained net as ONNX takes it."""

    net: nn.Module
    inputs: Mapping[str, Column]
    """By name, a few rows of each argument of `forward`."""
    output: str
    """What the output is, in words."""
    notes: Mapping[str, str] = field(default_factory=dict)
    """What each input is, where it is not the planes."""


def board_network(net: nn.Module, output: str) -> Network:
    """Of a net that takes the planes, or what its `encode` makes of a batch.

    One that has both ways says so with the attribute `takes_planes`.
    """
    batch = example_batch()
    inner = net.nets[0] if isinstance(net, Regressor) and net.nets else net
    if optional(net, "encode") is None or getattr(inner, "takes_planes", False):
        return Network(net, {"planes": batch.planes}, output)
    arrays = encoded(net, batch)
    names = list(inspect.signature(inner.forward).parameters)[: len(arrays)]
    names += [f"input_{index}" for index in range(len(names), len(arrays))]
    source = f"{type(inner).__name__}.encode(chessworth.Batch.from_fens(FENS))"
    notes = {name: f"item {index} of {source}" for index, name in enumerate(names)}
    return Network(net, dict(zip(names, arrays, strict=True)), output, notes)


class Task(ABC, Generic[Arm, Data]):
    """One arm of a study, as params.yaml has it. The class methods serve any of its models."""

    study: ClassVar[str]
    target: ClassVar[str] = "the label"
    """What its nets predict, in words."""
    params_type: ClassVar[type[TaskParams]]
    dataset: ClassVar[Path]
    """A file or folder. The default methods read Parquet with the columns `split` and `group`."""
    objective: ClassVar[Objective] = Objective("val_mse", "validation MSE")
    stage_only: ClassVar[tuple[str, ...]] = ("seeds", "space")
    """The arm's params that play no part in a sweep's trial."""

    def __init__(self, arm: str, params: Any = None) -> None:
        """`params` is the task's section, which is by default read from params.yaml."""
        self.params = params or section(self.params_type.SECTION, self.params_type)
        self.arm = arm
        self.settings: Arm = _with_own_hparams(self.params.arm(arm))

    def with_settings(self, settings: Arm) -> Self:
        changed = copy.copy(self)
        changed.settings = settings
        return changed

    # Training

    @abstractmethod
    def load(self) -> Data:
        """Read the training and validation rows, once for all seeds."""

    @abstractmethod
    def build(self, data: Data, seed: int) -> tuple[Regressor, RowData]:
        """An untrained module and its rows. It runs seeded, in a worker that cannot use Polars."""

    @abstractmethod
    def saved(self, module: Regressor, rows: RowData) -> SavedModel:
        """What `build` gave, once it is trained."""

    def train(
        self, data: Data, seed: int, hardware: Hardware, **options: Unpack[FitOptions]
    ) -> tuple[SavedModel, Fit]:
        with isolate_rng(include_cuda=False):
            seed_all(seed)
            module, rows = self.build(data, seed)
        result = fit(module, rows, self.settings, hardware, seed=seed, **options)
        return self.saved(module, rows), result

    def finish(self, model: SavedModel) -> SavedModel:
        """Any work that the stage does on a model after the fit, before it is scored."""
        return model

    def rehearse(self) -> None:
        """Try the arm's plug-ins and options on a few rows, so that `check` names a mistake."""

    def variants(self) -> Sequence[Self]:
        """All that the arm's stage trains on the one `load`."""
        return [self]

    @property
    def seeds(self) -> range:
        first = getattr(self.params, "seed", 0)
        return range(first, first + self.settings.seeds)

    def code(self) -> dict[str, str]:
        """The digest or version of each file, plug-in and library that the training runs."""
        own = fingerprint(code_files([type(self).__module__]))
        lines = (own + self.settings.fingerprint()).splitlines()
        return {name: value for value, name in (line.split(maxsplit=1) for line in lines)}

    def other_params(self) -> dict[str, Any]:
        """Params outside the arm that bear on its model, as JSON values."""
        return {}

    def trial_params(self) -> dict[str, Any]:
        """Params outside the arm that bear on `trial_value`, as JSON values."""
        return {}

    def trial_value(self, model: SavedModel, result: Fit, run: Run) -> float:
        """The objective's value in a sweep."""
        return result.val_mse

    # Publishing

    @property
    def name(self) -> str:
        """The model is models/STUDY/NAME, and is registered as STUDY-NAME."""
        return self.arm

    @property
    def folder(self) -> Path | None:
        """Where the model is saved; None for a variant that is only scored."""
        return MODELS / self.study / self.name

    @property
    def experiment(self) -> str:
        """The MLflow experiment. All its runs predict one target, so their MSEs compare."""
        return self.study

    def facts(self, model: SavedModel) -> dict[str, float]:
        """Numbers for a run to log besides the scores, such as the net's size."""
        return {}

    def figures(self, model: SavedModel) -> Iterable[tuple[str, str]]:
        """The name and text of each artifact of the arm's run, such as heatmaps."""
        return ()

    # Scoring

    @classmethod
    def held_out(cls, split: str) -> pl.DataFrame:
        """The rows of `validation` or `test`: packed positions, labels, and the game as `group`."""
        return read_parquet(cls.dataset, where=pl.col("split") == split)

    @classmethod
    def training_positions(cls) -> Iterable[Positions]:
        """All positions of the training split, in as many parts as memory requires."""
        return [from_frame(read_parquet(cls.dataset, COLUMNS, where=pl.col("split") == "train"))]

    @classmethod
    @abstractmethod
    def predictions(cls, model: SavedModel, rows: pl.DataFrame) -> Predictions:
        """For rows of `held_out`, on the scale on which the net was validated."""

    @classmethod
    def comparable_predictions(
        cls, model: SavedModel, rival: SavedModel, rows: pl.DataFrame
    ) -> Predictions:
        """The model's, for examples and targets that its rival can be scored on too."""
        return cls.predictions(model, rows)

    @classmethod
    def categories(cls, positions: Positions) -> NDArray[np.str_] | None:
        """Each position's kind, by which `compare` breaks a difference down; None for its phase."""
        return None

    @classmethod
    @abstractmethod
    def network(cls, model: SavedModel) -> Network:
        """The model as one net; a ChessworthError says why there is none."""


def _with_own_hparams(arm: Arm) -> Arm:
    """A plug-in module's own learning rate, decay and schedule hold, unless its arm gives them."""
    if not (isinstance(arm, NetChoice) and is_plugin(arm.net)):
        return arm
    kind = load_plugin(arm.net)
    if not (isinstance(kind, type) and issubclass(kind, Regressor)):
        return arm
    module = make_net(arm.net, arm.options, {})
    assert isinstance(module, Regressor)
    own = module.own_hparams()
    for name in sorted(own.keys() & arm.model_fields_set):
        if own[name] != getattr(arm, name):
            note(f"The arm's {name}, {getattr(arm, name)}, replaces {own[name]} of {arm.net}.")
    checked = Training.checked(own, arm.net)
    return with_defaults(arm, {name: getattr(checked, name) for name in own})
