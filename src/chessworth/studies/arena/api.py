"""Play tables and nets against each other, and hand them to engines."""

import dataclasses
import sys
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import TextIO

from chessworth.compute.atomic import write_json, write_text
from chessworth.compute.errors import ChessworthError
from chessworth.compute.outputs import output_file, output_folder
from chessworth.search.analysis import is_compiled
from chessworth.search.book.openings import openings
from chessworth.search.match import MatchResult, play_match
from chessworth.search.pairs import Sprt
from chessworth.search.shipped.named import load_table as load_table
from chessworth.studies.arena.exports import ExportFormat, chosen_format, exported, pgn_games
from chessworth.studies.arena.players import described, is_model, load_contestant, load_player
from chessworth.studies.arena.settings import MatchSettings
from chessworth.studies.arena.uci import UciSession, lines_of

FORMAT_VERSION = 1
COMPILED_DEPTH, PLUG_IN_DEPTH = 3, 2
MAX_MOVETIME = 3_600_000
_OUTPUTS = ("games.pgn", "match.json")


def match(
    first: str | Path,
    second: str | Path,
    *,
    games: int = 1000,
    depth: int | None = None,
    nodes: int | None = None,
    movetime: float | None = None,
    sprt: tuple[float, float] | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    force: bool = False,
) -> MatchResult:
    """Play two players against each other with the same search, and rate the first.

    A player is a table as for `load_table`, `nnue` or a saved model, and may end in +mobility or
    +influence. Each opening is played with both colours, so `games` is even. A move's search ends
    at `depth` plies, after `nodes`, or after `movetime` milliseconds. With none of them it ends at
    depth 3, or at depth 2 if a plug-in net plays.

    `sprt` is two differences in Elo, such as (0, 5). The match then ends as soon as the games
    accept one of them, with errors of 5%. That often takes several thousand games.

    `seed` chooses the openings and breaks ties; without `movetime`, the same seed gives the same
    games. The folder `out` gets games.pgn and match.json; `force` lets them replace files that are
    not as chessworth left them.
    """
    limits = {"depth": COMPILED_DEPTH if depth is None else depth, "nodes": nodes}
    MatchSettings.checked({"games": games, "seed": seed, **limits})
    if movetime is not None and not 0 < movetime <= MAX_MOVETIME:
        raise ChessworthError(f"movetime is {movetime:g}. Give milliseconds, up to an hour's.")
    test = None if sprt is None else Sprt(*sprt)
    lines = openings(games // 2, seed)
    sides = [load_contestant(player, depth, nodes, movetime) for player in (first, second)]
    if depth is None and nodes is None and movetime is None:
        compiled = all(is_compiled(side.evaluator) for side in sides)
        depth = COMPILED_DEPTH if compiled else PLUG_IN_DEPTH
        sides = [dataclasses.replace(side, depth=depth) for side in sides]

    with nullcontext() if out is None else output_folder(out, _OUTPUTS, force=force) as folder:
        result, played = play_match(sides[0], sides[1], lines, seed, test)
        if folder:
            write_text(folder / "games.pgn", "".join(pgn_games(result, played, lines.shape[1])))
            summary = {"chessworth_match": FORMAT_VERSION, **dataclasses.asdict(result)}
            given = {"seed": seed, "sprt": sprt, "players": [described(first), described(second)]}
            write_json(folder / "match.json", summary | given)
    return result


def export(
    table: str | Path = "tuned",
    format: ExportFormat | None = None,
    out: str | Path | None = None,
    *,
    force: bool = False,
) -> str:
    """A table or a model as text, which is also written to `out` if that is given.

    A table has the formats `csv`, which is in pawns and is what `match` reads, and `json`, `c`,
    `rust` and `python`, which are in centipawns. An nnue net has `c`, a header with its evaluation
    function. Any saved net has `onnx`; that is no text, so it needs `out` and returns that path.

    By default the format follows the suffix of `out`. With neither, it is `csv` for a table and `c`
    for a net. `force` replaces a file that is not as chessworth left it.
    """
    form = chosen_format(format, out)
    with output_file(out, force=force) as path:
        if form == "onnx":
            _export_onnx(table, path)
            return str(out)
        text = exported(load_player(table), form)
        if path:
            write_text(path, text)
    return text


def _export_onnx(model: str | Path, path: Path | None) -> None:
    if not is_model(model):
        load_player(model)  # which names a file that is missing
        raise ChessworthError(
            f"ONNX needs a saved net, such as models/context/nnue, and {model} is none. "
            "Export it with --format c."
        )
    if path is None:
        raise ChessworthError("ONNX is no text. Give a file for it, as in --out net.onnx.")
    from chessworth.lab.exports import export_onnx

    export_onnx(model, path)


def uci(
    table: str | Path = "tuned",
    commands: Iterable[str] | None = None,
    output: TextIO | None = None,
) -> None:
    """Be a UCI engine until `quit` or the end of the commands. `table` is a player as for `match`.

    By default it reads standard input and writes standard output.
    """
    session = UciSession(table, output or sys.stdout)
    session.run(lines_of(sys.stdin) if commands is None else commands)
