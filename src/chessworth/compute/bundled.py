"""Small tables from the default run that ship in the package, for commands outside a project."""

from pathlib import Path

BUNDLED_TABLES = Path(__file__).parent.parent / "tables"
"""`chessworth tables` fills this folder from a run's data/tables."""
