"""Play tables against each other, and hand them to engines."""

import dataclasses
import sys
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import TextIO, get_args

from chessworth.compute.atomic import write_json, write_text
from chessworth.compute.errors import ChessworthError
from chessworth.compute.outputs import output_folder
from chessworth.search.book.openings import openings
from chessworth.search.shipped.named import load_table as load_table
from chessworth.studies.arena.exports import SUFFIXES, ExportFormat, exported
from chessworth.studies.arena.method.match import MatchResult, play_match
from chessworth.studies.arena.pgn import pgn_games
from chessworth.studies.arena.players import load_contestant
from chessworth.studies.arena.settings import MatchSettings
from chessworth.studies.arena.uci import UciSession

FORMAT_VERSION = 1
_OUTPUTS = {"games.pgn": '[Event "chessworth match', "match.json": '"chessworth_match"'}


def match(
    first: str | Path,
    second: str | Path,
    *,
    games: int = 1000,
    depth: int | None = None,
    nodes: int | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    force: bool = False,
) -> MatchResult:
    """Play two tables against each other with the same search, and rate the first.

    A table is as for `load_table`, and may end in +mobility or +influence. Each opening is played
    with both colours, so `games` is even. A move's search ends at `depth` plies or after `nodes`;
    with neither, at depth 3. `seed` chooses the openings and breaks ties, and the same seed gives
    the same games. The folder `out` gets games.pgn and match.json; `force` lets them replace files
    that chessworth did not write.
    """
    depth = 3 if depth is None and nodes is None else depth
    MatchSettings.checked({"games": games, "depth": depth, "nodes": nodes, "seed": seed})
    one, other = (load_contestant(table, depth, nodes) for table in (first, second))
    lines = openings(games // 2, seed)
    with nullcontext() if out is None else output_folder(out, _OUTPUTS, force=force) as folder:
        result, played = play_match(one, other, lines, seed)
        if folder:
            write_text(folder / "games.pgn", "".join(pgn_games(result, played, lines.shape[1])))
            summary = {"chessworth_match": FORMAT_VERSION, **dataclasses.asdict(result)}
            write_json(folder / "match.json", summary | {"seed": seed})
    return result


def export(
    table: str | Path = "tuned", format: ExportFormat | None = None, out: str | Path | None = None
) -> str:
    """A table as text, which is also written to `out` if that is given.

    `csv` is in pawns, and is what `match` reads. `json`, `c`, `rust` and `python` are in
    centipawns, and state their orientation and phase rule. By default the format follows the
    suffix of `out`, or is `csv`.
    """
    form = format or SUFFIXES.get(Path(out or "").suffix.lower(), "csv")
    if form not in get_args(ExportFormat):
        raise ChessworthError(
            f"There is no format {form!r}. Choose one of {', '.join(get_args(ExportFormat))}."
        )
    text = exported(load_table(table), form)
    if out is not None:
        if (path := Path(out).expanduser()).is_dir():
            raise ChessworthError(f"{out} is a folder. Give the name of a file.")
        write_text(path, text)
    return text


def uci(
    table: str | Path = "tuned",
    commands: Iterable[str] | None = None,
    output: TextIO | None = None,
) -> None:
    """Be a UCI engine that plays by `table`, until `quit` or the end of the commands.

    By default it reads standard input and writes standard output.
    """
    UciSession(table, output or sys.stdout).run(sys.stdin if commands is None else commands)
