"""What an arm is, in a few words for tables and charts."""

from chessworth.studies.endgames.settings import CONTROL, TUNED, Arm

_NETS = {
    "plain": "plain net",
    "pieces": "piece net",
    "graph": "move-graph net",
    "features": "net with more inputs",
    "heads": "net with several heads",
    "mixture": "mixture of experts",
}
_ROUTES = {
    "degree": "by legal moves",
    "walk": "by walk score",
    "random": "at random",
    "material": "by material",
}


def arm_title(name: str, arm: Arm) -> str:
    words = _NETS.get(arm.net, arm.net.rpartition(":")[2])
    if arm.widen > 1:
        words = f"wide {words}"
    if arm.router:
        route = _ROUTES.get(arm.router, f"by {arm.router.rpartition(':')[2]}")
        words = f"{arm.members} {'nets' if arm.net == 'plain' else '× ' + words}, {route}"
    if name.endswith((TUNED, CONTROL)):
        words += f", {name.rpartition('_')[2]}"
    return words[0].upper() + words[1:]
