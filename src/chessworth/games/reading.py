"""From PGN files to the rows of a dataset, a block at a time: filtered, replayed and counted."""

import glob
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.compute.errors import ChessworthError
from chessworth.compute.progress import note, progress, warn
from chessworth.games.players import match_player
from chessworth.games.reader import Doubts, GameBatch, find_game, read_batches
from chessworth.games.replay import Replay
from chessworth.games.settings import GameFilter
from chessworth.games.tags import TagFilter, best_date, rating

_PACKED = (".zst", ".gz", ".bz2", ".xz")
_REJECTED = pl.Schema({"source": pl.String(), "line": pl.Int64(), "reason": pl.String()})


def _is_pgn(path: Path) -> bool:
    name = path.name.lower()
    return name.endswith((".pgn", ".zip", *(f".pgn{suffix}" for suffix in _PACKED)))


def _in_folder(folder: Path, patterns: Sequence[str] = ()) -> list[Path]:
    def matches(pattern: str) -> list[Path]:
        # This skips hidden files, such as the ._games.pgn that macOS leaves beside a copy.
        names = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
        return [folder / name for name in sorted(names) if (folder / name).is_file()]

    if not patterns:
        if files := [path for path in matches("**/*") if _is_pgn(path)]:
            return files
        raise ChessworthError(f"{folder} holds no .pgn or .zip files. Name the files to read.")
    files = []
    for pattern in patterns:
        if not (matched := matches(pattern)):
            raise ChessworthError(f"No file matches {folder / pattern}. Check the pattern.")
        files += matched
    return files


def find_files(sources: Iterable[str | Path], patterns: Sequence[str] = ()) -> list[Path]:
    """The files that `sources` name, each once, in a fixed order.

    A folder stands for the files in it that match `patterns`, or else for every PGN file below
    it, compressed or not. A source that names nothing raises ChessworthError.
    """
    files: list[Path] = []
    for source in sources:
        path = Path(source) if Path(source).exists() else Path(source).expanduser()
        if path.is_dir():
            files += _in_folder(path, patterns)
        elif path.exists() and patterns:
            raise ChessworthError(f"{path} is a file, so `glob` has nothing to choose. Remove it.")
        elif path.exists():
            files.append(path)
        elif glob.has_magic(str(path)):
            files += _in_folder(Path(), [str(path)])
        else:
            raise ChessworthError(f"{path} does not exist. Give a PGN file, a folder or a pattern.")
    firsts: dict[Path, Path] = {}
    for path in files:
        firsts.setdefault(path.resolve(), path)
    return list(firsts.values())


@dataclass
class IngestCounts:
    """Every game that was read is counted once: kept, rejected, a duplicate or filtered out."""

    games: int = 0
    positions: int = 0
    rejected: int = 0
    duplicates: int = 0
    """Games dropped for repeating an earlier one; 0 when duplicates are kept."""
    filtered: int = 0

    def __str__(self) -> str:
        return ", ".join(f"{name} {count:,}" for name, count in asdict(self).items())


class SeenHashes:
    """A set of hashes at 8 bytes each: sorted runs, merged whenever two grow alike in size."""

    def __init__(self) -> None:
        self._runs: list[NDArray[np.uint64]] = []

    def add(self, hashes: NDArray[np.uint64]) -> NDArray[np.bool_]:
        """Add `hashes`, and mark those that appear for the first time."""
        values, firsts = np.unique(hashes, return_index=True)
        for run in self._runs:
            new = run[np.minimum(np.searchsorted(run, values), len(run) - 1)] != values
            values, firsts = values[new], firsts[new]
        if len(values):
            while self._runs and len(self._runs[-1]) <= 2 * len(values):
                values = np.concatenate([self._runs.pop(), values])
                values.sort(kind="stable")
            self._runs.append(values)
        marks = np.zeros(len(hashes), np.bool_)
        marks[firsts] = True
        return marks


def _game_rows(games: pl.DataFrame, source: str, first: int, read: int) -> pl.DataFrame:
    """`first` games were kept before these, of the `read` that came before their batch."""
    addresses = (pl.col(name) for name in ("link", "game_url", "site"))
    links = (pl.when(text.str.contains(r"^(?i)https?://\S+$")).then(text) for text in addresses)
    return games.with_row_index("game", first).select(
        "game",
        pl.lit(source).alias("source"),
        "line",
        pl.col("white", "black").fill_null("?"),
        "result",
        "plies",
        "final_fen",
        rating("white_elo"),
        rating("black_elo"),
        best_date(),
        "event",
        "time_control",
        "start",
        "moves_hash",
        (pl.col("place") + read + 1).alias("number"),
        "site",
        pl.coalesce(links).alias("link"),
        "termination",
        "eco",
        "opening",
        "base_time",
        "increment",
        "unclear_clocks",
        "utc_date",
        pl.coalesce("utc_time", "local_time", "end_time").alias("time"),
        "start_clock",
    )


def _batches(
    files: Sequence[Path],
    doubts: Doubts,
    encoding: str | None,
    select: Callable[[pl.DataFrame], pl.DataFrame],
    task: str = "Reading games",
) -> Generator[tuple[Path, GameBatch], None, None]:
    with progress(f"{task} (kB)", sum(path.stat().st_size for path in files) // 1000) as show:
        done = 0

        def advance(size: int) -> None:
            nonlocal done
            show((done + size) // 1000 - done // 1000)
            done += size

        for path in files:
            for batch in read_batches(path, doubts, encoding, select, advance):
                yield path, batch


def _spellings(files: Sequence[Path], filters: GameFilter) -> list[str]:
    """Find the players in a pass of their own: who "Polgar Z" is depends on who else appears."""
    if not all(path.is_file() for path in files):
        raise ChessworthError("Finding a player reads the games twice. Save the pipe to a file.")
    names: Counter[str] = Counter()

    def count(games: pl.DataFrame) -> pl.DataFrame:
        names.update(pl.concat([games["white"], games["black"]]).drop_nulls().to_list())
        return games.clear()

    doubts = Doubts()
    for _ in _batches(files, doubts, filters.encoding, count, "Reading names"):
        pass
    try:
        spellings = match_player(filters.players, names)
    except ChessworthError as error:
        if doubts.encoding:
            raise ChessworthError(f"{error} {doubts.encoding}") from None
        raise
    note("Matched " + ", ".join(f"{name!r} ({names[name]:,})" for name in spellings))
    return spellings


class Reading:
    """One pass over some files. Memory grows by 8 bytes a game.

    Games with the same start and moves count once unless `keep_duplicates`. A damaged game is
    listed, never kept in part. A file with no games is a ChessworthError.
    """

    def __init__(self, files: Sequence[Path], filters: GameFilter, keep_duplicates: bool) -> None:
        if not files:
            raise ChessworthError("There are no files to read. Give a PGN file.")
        self._files, self._filters = files, filters
        self._seen = None if keep_duplicates else SeenHashes()
        self.spellings = _spellings(files, filters) if filters.players else []
        self._select = TagFilter(filters, self.spellings)
        self.counts = IngestCounts()
        self.rejected = _REJECTED.to_frame()
        self.doubts = Doubts()
        self._unended = 0
        self._unclear_clocks = 0
        self._games_before: dict[Path, int] = {}

    def blocks(self) -> Generator[tuple[pl.DataFrame, pl.DataFrame], None, None]:
        """Yield rows of games.parquet with their rows of positions.parquet."""
        filters, counts, read = self._filters, self.counts, 0
        batches = _batches(self._files, self.doubts, filters.encoding, self._select)
        with closing(batches):
            for path, batch in batches:
                self._games_before.setdefault(path, read)
                replay = Replay(batch.games)
                wanted = replay.fewest_pieces <= (filters.max_pieces or 32)
                keep = wanted.copy()
                if self._seen:
                    keep[wanted] = self._seen.add(replay.hashes[wanted])
                rejections, end = batch.rejections, len(keep)
                room = filters.max_games and filters.max_games - counts.games
                if room and keep.sum() >= room:
                    end = int(np.flatnonzero(keep)[room - 1]) + 1
                    keep[end:] = False
                    rejections = [r for r in rejections if r.line < batch.games["line"][end - 1]]

                kept = replay.games(keep)
                positions = replay.positions(keep, counts.games, filters.max_pieces)
                yield _game_rows(kept, batch.source, counts.games, read), positions
                if listed := [(batch.source, r.line, r.reason) for r in rejections]:
                    self.rejected.vstack(
                        pl.DataFrame(listed, _REJECTED, orient="row"), in_place=True
                    )
                read += batch.size
                self._unended += int((~kept["ended"]).sum())
                self._unclear_clocks += int(kept["unclear_clocks"].sum())
                counts.games += kept.height
                counts.positions += positions.height
                counts.rejected += len(listed)
                counts.duplicates += int((wanted & ~keep)[:end].sum())
                counts.filtered += batch.filtered + int((~wanted[:end]).sum())
                if counts.games == filters.max_games:
                    break

    def locate(self, number: int) -> tuple[Path, int]:
        """The file that holds the game of this `number`, and the game's place in it, from 1."""
        earlier = [(path, before) for path, before in self._games_before.items() if before < number]
        path, before = earlier[-1]
        return path, number - before

    def report(self, listed_in: str | None = None) -> None:
        """Warn of the games that were left out against the user's will, or may be incomplete."""
        for problem in self.doubts.skipped:
            warn(f"skipped: {problem}")
        for name in self.doubts.truncated:
            warn(f"{name} is truncated. Its whole games are kept; get it again for the rest.")
        if self.doubts.encoding and not self._filters.encoding:
            warn(self.doubts.encoding)
        for doubt in self._select.doubts():
            warn(doubt)
        if count := self._unclear_clocks:
            warn(
                f"left out the clocks of {count:,} of the games, as they are ambiguous or do not "
                "fit the TimeControl tag."
            )
        if count := self._unended:
            warn(f"{count:,} of the games have no result after their moves, so may be incomplete.")
        if count := self.counts.rejected:
            source, line, reason = self.rejected.row(0)
            where = f"see {listed_in}" if listed_in else "`chessworth ingest` lists them"
            warn(
                f"rejected {count:,} of the games; {where}. "
                f"The first: {source}, line {line}: {reason}."
            )


def read_games(
    files: Sequence[Path], filters: GameFilter, keep_duplicates: bool = False
) -> tuple[pl.DataFrame, pl.DataFrame, Reading]:
    """The games and positions that `ingest` would write, in memory, with their `Reading`."""
    reading = Reading(files, filters, keep_duplicates)
    games, positions = zip(*reading.blocks(), strict=True)
    reading.report()
    return pl.concat(games), pl.concat(positions), reading


def read_one_game(
    path: Path, number: int = 1, encoding: str | None = None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """As `read_games`, for the game that `find_game` finds."""
    source, game = find_game(path, number, encoding)
    replay, keep = Replay(game), np.ones(1, np.bool_)
    rows = _game_rows(replay.games(keep), source, 0, number - 1 - game["place"][0])
    return rows, replay.positions(keep, 0, None)
