"""The label store: engine answers in SQLite, keyed by engine, limit and position.

The first release named an engine by its UCI name alone. Those labels stay as they are, and are
copied for each engine that proves to give the same.
"""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from chessworth.compute.errors import ChessworthError

FORMAT_VERSION = 1
_LOOKUP_BATCH = 500
_LOCK_TIMEOUT = 60.0

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS searches (
    id INTEGER PRIMARY KEY, engine TEXT NOT NULL, nodes INTEGER NOT NULL, UNIQUE (engine, nodes)
);
CREATE TABLE IF NOT EXISTS labels (
    search INTEGER NOT NULL, position BLOB NOT NULL, centipawns INTEGER, mate INTEGER,
    move INTEGER NOT NULL, PRIMARY KEY (search, position)
) WITHOUT ROWID;
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_CLAIMS = "CREATE TABLE IF NOT EXISTS claims (search INTEGER PRIMARY KEY, adopted INTEGER NOT NULL)"


class Label(NamedTuple):
    """From White's side: centipawns, or else moves to mate; and the best move's code."""

    centipawns: int | None
    mate: int | None
    move: int


class Labels:
    """The labels of one engine at one node limit.

    A key is a packed position's 64 bytes. Where the clock or a repetition counts, it is the FEN
    and the moves as the engine got them.
    """

    def __init__(self, database: sqlite3.Connection, search: int) -> None:
        self._database, self._search = database, search

    def get(self, keys: Sequence[bytes]) -> dict[bytes, Label]:
        found = {}
        for start in range(0, len(keys), _LOOKUP_BATCH):
            batch = keys[start : start + _LOOKUP_BATCH]
            rows = self._database.execute(
                "SELECT position, centipawns, mate, move FROM labels "
                f"WHERE search = ? AND position IN ({','.join('?' * len(batch))})",
                (self._search, *batch),
            )
            found.update({key: Label(*label) for key, *label in rows})
        return found

    def put(self, labels: dict[bytes, Label]) -> None:
        """Add labels in one transaction, so that a crash keeps all of them or none."""
        with self._database:
            self._database.executemany(
                "INSERT OR IGNORE INTO labels VALUES (?, ?, ?, ?, ?)",
                [(self._search, key, *label) for key, label in labels.items()],
            )

    def unclaimed(self, engine: str, nodes: int) -> "Labels | None":
        """Any labels under a bare name, unless `settle` has decided whether they are ours."""
        query = "SELECT id FROM searches WHERE engine = ? AND nodes = ?"
        if not (older := self._database.execute(query, (engine, nodes)).fetchone()):
            return None
        self._database.execute(_CLAIMS)
        claim = self._database.execute("SELECT 1 FROM claims WHERE search = ?", (self._search,))
        return None if claim.fetchone() else Labels(self._database, older[0])

    def sample(self, size: int) -> dict[bytes, Label]:
        """Labels from all over the store, and as few as may be of those that any engine gives."""
        rows = self._database.execute(
            "SELECT position, centipawns, mate, move FROM (SELECT *, row_number() OVER () AS n "
            "FROM labels WHERE search = ?) "
            "ORDER BY coalesce(centipawns, 0) = 0, n * 2654435761 % 4294967296 LIMIT ?",
            (self._search, size),
        )
        return {key: Label(*label) for key, *label in rows}

    def settle(self, older: "Labels", adopt: bool) -> None:
        with self._database:
            self._database.execute("REPLACE INTO claims VALUES (?, ?)", (self._search, adopt))
            if adopt:
                self._database.execute(
                    "INSERT OR IGNORE INTO labels "
                    "SELECT ?, position, centipawns, mate, move FROM labels WHERE search = ?",
                    (self._search, older._search),
                )


def _prepare(database: sqlite3.Connection) -> None:
    deadline = time.monotonic() + _LOCK_TIMEOUT
    while True:
        try:
            database.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:  # this one statement does not wait for a lock
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.05)
    database.executescript(_SCHEMA)


@contextmanager
def open_store(path: Path | None, engine: str, nodes: int) -> Iterator[Labels]:
    """Open the store, which several runs may share; with no path, one that forgets on closing."""
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path or ":memory:", timeout=_LOCK_TIMEOUT)) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise ChessworthError(f"{path} has the newer format {version}. Upgrade chessworth.")
            if version == 0:
                _prepare(database)
            database.execute("PRAGMA synchronous = NORMAL")
            with database:
                search = engine, nodes
                database.execute("INSERT OR IGNORE INTO searches VALUES (NULL, ?, ?)", search)
                query = "SELECT id FROM searches WHERE engine = ? AND nodes = ?"
                (number,) = database.execute(query, search).fetchone()
            yield Labels(database, number)
    except sqlite3.OperationalError as error:
        raise ChessworthError(
            f"Cannot use the label store {path}: {error}. Check the free space and the file's "
            "rights, then run again; the labels so far are kept."
        ) from error
    except sqlite3.DatabaseError as error:
        raise ChessworthError(
            f"The label store {path} is damaged ({error}). Move it away and run again to relabel."
        ) from error
