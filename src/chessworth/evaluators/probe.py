"""A short trial that shows whether an engine gives scores and obeys its limit."""

import re
from collections.abc import Callable

from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.uci import EngineFailure, EngineTimeout, UciProcess, read_answer

POSITION = "rnbqkb1r/1ppppp1p/p4np1/8/8/1P3N1P/P1PPPPP1/RNBQKB1R w KQkq - 0 1"
"""Quiet, with no forced line, and in no opening book."""
TRIAL_NODES, TRIAL_DEPTH = 200, 4
OVERRUN = 100_000
"""Nodes past the limit. Engines may look at it only every few thousand."""

LONGER = "allow more seconds with --timeout (engine.timeout in params.yaml)"
_OTHER_LIMIT = {
    "nodes": "limit its depth with --engine-depth N (engine.depth in params.yaml)",
    "depth": "leave out the depth, to limit its nodes",
}


def _most(unit: str, output: bytes) -> int:
    counts = re.findall(rb"(?m)^info (?!string)(?:.* )?%b +(\d{1,18})\b" % unit.encode(), output)
    return max(map(int, counts), default=0)


def _disobeys(engine: UciProcess, unit: str, evidence: str) -> ChessworthError:
    return ChessworthError(
        f"{engine.name} does not obey `go {unit}`: {evidence}. Instead, {_OTHER_LIMIT[unit]}."
    )


def _trial(engine: UciProcess, unit: str, limit: int, timeout: float) -> tuple[int, bool]:
    """The nodes or depth that it reports, 0 if none, and whether it gave a score and a move."""
    ceiling = 10 * limit + OVERRUN if unit == "nodes" else 2 * limit + 2

    def watch(output: bytes) -> None:
        if (reached := _most(unit, output)) > ceiling:
            raise _disobeys(engine, unit, f"told to stop at {limit:,}, it went on to {reached:,}")

    try:
        output = engine.output(POSITION, f"{unit} {limit}", timeout, watch)
    except EngineTimeout as failure:
        raise ChessworthError(
            f"{engine.name} {failure} to `go {unit} {limit}`. If it is slow, {LONGER}. If it "
            f"ignores that limit, {_OTHER_LIMIT[unit]}."
        ) from None
    except EngineFailure as failure:
        raise ChessworthError(
            f"{engine.name} cannot search: it {failure}. Check the program and its options."
        ) from None
    watch(output)
    return _most(unit, output), read_answer(output) is not None


def _check_nodes(engine: UciProcess, nodes: int, trial: Callable[[int], tuple[int, bool]]) -> bool:
    # Engines report their nodes only now and then, so the test is that more allowed is more done.
    few = min(nodes, TRIAL_NODES)
    first, scored = trial(few)
    if scored and (not first or nodes / 4 <= first <= 4 * nodes):
        return True
    many = 10 * max(few, first) if scored else max(20_000, 10 * first)
    second, scored = trial(many)
    if first and second < 1.5 * first:
        evidence = (
            f"it searched {first:,} when allowed {few:,}, and {second:,} when allowed {many:,}"
        )
        if scored:
            raise _disobeys(engine, "nodes", evidence)
    return scored


def probe(engine: UciProcess, nodes: int, depth: int | None, timeout: float) -> None:
    """Raise a ChessworthError that says what is wrong, unless the engine can make labels."""
    if depth is None:
        scored = _check_nodes(engine, nodes, lambda limit: _trial(engine, "nodes", limit, timeout))
    else:
        asked = min(depth, TRIAL_DEPTH)
        reached, scored = _trial(engine, "depth", asked, timeout)
        if 0 < reached < asked - 1:
            raise _disobeys(engine, "depth", f"told to reach {asked}, it stopped at {reached}")
    if not scored:
        raise ChessworthError(
            f"{engine.name} answers with no score or no move, and a label needs both. Switch off "
            "its book, or switch on its `info` lines, with --option; or use another engine."
        )
