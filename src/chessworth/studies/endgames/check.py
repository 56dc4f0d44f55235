"""Before any training, try each arm's plug-ins, options and callbacks, and record their digests."""

from chessworth.compute.errors import ChessworthError
from chessworth.learning.plugins import digest_lines
from chessworth.studies.endgames.settings import TrainEndgames


def check(settings: TrainEndgames) -> dict[str, str]:
    """A file for each arm, so that editing a plug-in reruns only the arms that use it."""
    texts = {}
    for name, arm in settings.arms.items():
        try:
            texts[f"plugins/endgames/{name}"] = digest_lines(arm.plugins)
            if arm.plugins or arm.options or arm.callbacks:  # only these cost importing torch
                from chessworth.studies.endgames.method.rehearsal import rehearse

                rehearse(arm)
        except ChessworthError as error:
            raise ChessworthError(f"train_endgames.arms.{name}: {error}") from None
    return texts
