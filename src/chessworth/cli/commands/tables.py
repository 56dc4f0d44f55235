from pathlib import Path

from chessworth.compute.errors import ChessworthError
from chessworth.lab.options import Json
from chessworth.lab.output import print_json


def command(as_json: Json = False) -> None:
    """Rebuild the reference tables from this project's last run.

    The squares, influence and fairy commands compare with these tables in any folder. In
    chessworth's own checkout they replace the package's. From another project they go to your
    cache folder; delete them there to return to the package's.

    \b
    Example:
      dvc repro && chessworth tables
    """
    from chessworth.compute.atomic import atomic_file
    from chessworth.compute.bundled import BUNDLED_TABLES, user_folder
    from chessworth.lab.project import TABLES

    tables = sorted(TABLES.glob("[!.]*"))
    if not tables:
        raise ChessworthError(f"There is nothing in {TABLES}. Run `dvc repro` in a project first.")
    in_checkout = BUNDLED_TABLES.resolve().is_relative_to(Path.cwd() / "src")
    folder = BUNDLED_TABLES if in_checkout else user_folder() / "tables"
    written = [folder / table.name for table in tables]
    for table, target in zip(tables, written, strict=True):
        with atomic_file(target) as scratch:
            scratch.write_bytes(table.read_bytes())
    if as_json:
        print_json(written)
    else:
        print(*(f"Wrote {path}" for path in written), sep="\n")
