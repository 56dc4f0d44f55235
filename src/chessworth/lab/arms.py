"""The arms of all tasks and their search spaces, checked before any training.

Only an arm with a plug-in, options or callbacks costs importing torch.
"""

from typing import Any, Self

from pydantic import Field, create_model

from chessworth.compute.errors import ChessworthError
from chessworth.compute.settings import Settings
from chessworth.lab.params import read_params, section
from chessworth.lab.project import PARAMS
from chessworth.lab.registry import declared, load
from chessworth.learning.settings import Space, TaskParams, Training, check_space


class Search(Settings):
    """How one study is searched."""

    space: Space = Field(min_length=1)
    """By param. Those that an arm lacks, such as a single net's `members`, are passed over."""
    seed: int = Field(default=0, ge=0)
    """Seeds the sampler."""
    random_trials: int = Field(default=6, ge=1)
    """Trials before the sampler starts to learn from the results."""
    prune: bool = True
    """Stop a trial that falls behind the median of the complete ones."""
    warmup: int = Field(default=2, ge=0)
    """Epochs that a trial gets before that. Slow starters often end best."""

    def space_of(self, arm: Training) -> Space:
        """The arm's own space, or else the part of this one that bears on the arm."""
        used = dict(arm).keys() - arm.unused
        shared = {name: values for name, values in self.space.items() if _top(name) in used}
        return arm.space or shared


def _top(name: str) -> str:
    return name.partition(".")[0]


class SweepStage(Settings):
    """The `sweep` section: the stage's short sweep, and each study's search."""

    arm: str = "degree"
    """The endgame arm that the `sweep` stage tunes."""
    trials: int = Field(default=8, ge=1)
    """Trials in that stage."""

    @classmethod
    def read(cls) -> Self:
        """From params.yaml, without the searches."""
        values = read_params().get("sweep") or {}
        own = {key: value for key, value in values.items() if key in cls.model_fields}
        return cls.checked(own, f"{PARAMS}: sweep")


_SEARCHES: dict[str, Any] = {
    study: (Search | None, Field(None, description=f"For `chessworth sweep {study}`."))
    for study in declared("tasks")
}
Sweep = create_model("Sweep", __base__=SweepStage, **_SEARCHES)


def _check_search(study: str, search: Search, params: TaskParams) -> None:
    where = f"{PARAMS}: sweep.{study}.space"
    for name, values in search.space.items():
        arms = list(params.by_arm().values())
        having = [arm for arm in arms if _top(name) in dict(arm)]
        check_space({name: values}, (having or arms)[0], where)


def check_arm(study: str, params: TaskParams, name: str) -> str:
    """Raise a ChessworthError if the arm cannot train. Returns the digests of its plug-ins."""
    arm = params.arm(name)
    check_space(arm.space or {}, arm, f"{PARAMS}: {params.key(name)}.space")
    try:
        digests = arm.fingerprint()
        if arm.plugins or arm.callbacks or getattr(arm, "options", None):
            from chessworth.learning.callbacks import make_callback

            for callback in arm.callbacks:
                make_callback(callback)
            load("tasks", study)(name, params).rehearse()
    except ChessworthError as error:
        raise ChessworthError(f"{params.key(name)}: {error}") from None
    return digests


def check(sweep: Settings) -> dict[str, str]:
    """A file for each arm, so that editing a plug-in reruns only the arms that use it."""
    texts = {}
    for study in declared("arms"):
        kind = load("arms", study)
        params = section(kind.SECTION, kind)
        if search := getattr(sweep, study):
            _check_search(study, search, params)
        for name in params.by_arm():
            texts[f"plugins/{study}/{name}"] = check_arm(study, params, name)
    return texts
