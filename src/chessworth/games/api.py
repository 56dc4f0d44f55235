"""Read games from PGN files into Parquet."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from chessworth.games import ingest as streaming
from chessworth.games.reading import IngestCounts, find_files
from chessworth.games.settings import GameFilter


def ingest(
    files: str | Path | Iterable[str | Path],
    out: str | Path,
    *,
    keep_duplicates: bool = False,
    max_pieces: int | None = None,
    min_rating: int | None = None,
    max_rating: int | None = None,
    players: str | Sequence[str] = (),
    since: str | None = None,
    until: str | None = None,
    time_controls: str | Sequence[str] = (),
    max_games: int | None = None,
    encoding: str | None = None,
    force: bool = False,
) -> IngestCounts:
    """Read files, folders or patterns into games.parquet, positions.parquet and rejected.csv.

    Games with the same start and moves count once, unless `keep_duplicates`. A damaged game is
    listed with its line and the reason, and never kept in part. The filters apply while reading:
    both ratings within the bounds, either player among `players`, dates such as "2019" or
    "2019-06-30" inclusive, and speeds from "bullet" to "correspondence". `max_pieces` keeps only
    positions with so many pieces or fewer, and the games that have one. `encoding`, such as
    "cp1251", is that of text which is not Unicode.

    Raises ChessworthError for a bad filter, or a file with no games; `out` is then unchanged.
    So it does, unless `force`, before replacing an edited file or emptying a dataset.
    """
    filters = GameFilter.checked(
        {
            "max_pieces": max_pieces,
            "min_rating": min_rating,
            "max_rating": max_rating,
            "players": players,
            "since": since,
            "until": until,
            "time_controls": time_controls,
            "max_games": max_games,
            "encoding": encoding,
        }
    )
    paths = find_files([files] if isinstance(files, str | Path) else files)
    return streaming.ingest(paths, Path(out).expanduser(), filters, keep_duplicates, force)
