"""The keyword arguments of every function that may start an engine."""

from collections.abc import Mapping
from typing import TypedDict


class Uci(TypedDict, total=False):
    """How to run a UCI engine. Declare `**uci: Unpack[Uci]`, and hand them to `open_evaluator`."""

    options: Mapping[str, str | int | float | bool] | None
    """UCI options by name, checked against those that the engine declares."""
    timeout: float | None
    """Seconds to wait for one position."""
    engine_depth: int | None
    """Search to this depth, in place of the node limit."""
