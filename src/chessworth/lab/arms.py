"""The arms of all tasks and their search spaces, checked before any training.

Only an arm with a plug-in, options or callbacks costs importing torch.
"""

from typing import Any

from pydantic import Field, create_model

from chessworth.compute.errors import ChessworthError
from chessworth.compute.settings import Settings
from chessworth.lab.params import section
from chessworth.lab.project import PARAMS
from chessworth.lab.registry import declared, load
from chessworth.lab.sweeps.settings import SweepSettings, SweepStage, sweep_settings, top_key
from chessworth.learning.settings import TaskParams, check_space

_SEARCHES: dict[str, Any] = {
    study: (
        sweep_settings(load("arms", study)) | None,
        Field(None, description=f"For `chessworth sweep {study}`."),
    )
    for study in declared("tasks")
}
Sweep = create_model("Sweep", __base__=SweepStage, **_SEARCHES)


def _check_search(study: str, search: SweepSettings, params: TaskParams) -> None:
    where = f"{PARAMS}: sweep.{study}.space"
    for name, values in search.space.items():
        arms = list(params.by_arm().values())
        having = [arm for arm in arms if top_key(name) in dict(arm)]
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
