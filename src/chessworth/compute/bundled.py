"""Small tables from the default run that ship in the package, for commands outside a project."""

import os
from pathlib import Path

from platformdirs import user_cache_path

BUNDLED_TABLES = Path(__file__).parent.parent / "tables"
CACHE = "CHESSWORTH_CACHE"


def user_folder() -> Path:
    """Where commands keep things outside a project."""
    return Path(os.environ.get(CACHE) or user_cache_path("chessworth"))


def reference_table(name: str) -> Path:
    """The user's own table, if `chessworth tables` has made one, or else the package's."""
    own = user_folder() / "tables" / name
    return own if own.is_file() else BUNDLED_TABLES / name


def table_origin(name: str) -> str:
    """Whose table `reference_table` gives, for a command to say."""
    path = reference_table(name)
    if path.parent == BUNDLED_TABLES:
        return "the package's"
    return f"your own, from `chessworth tables` ({path})"
