from chessworth.cli.options import Json
from chessworth.cli.output import print_json
from chessworth.compute.errors import ChessworthError


def command(as_json: Json = False) -> None:
    """Rebuild the package's reference tables from this project's last run.

    The squares, influence and fairy commands compare with these tables in any folder.

    \b
    Example:
      dvc repro && chessworth tables
    """
    from chessworth.compute.atomic import atomic_file
    from chessworth.compute.bundled import BUNDLED_TABLES
    from chessworth.pipeline.project import TABLES

    tables = sorted(TABLES.glob("[!.]*"))
    if not tables:
        raise ChessworthError(f"There is nothing in {TABLES}. Run `dvc repro` in a project first.")
    written = [BUNDLED_TABLES / table.name for table in tables]
    for table, target in zip(tables, written, strict=True):
        with atomic_file(target) as scratch:
            scratch.write_bytes(table.read_bytes())
    if as_json:
        print_json(written)
    else:
        print(*(f"Wrote {path}" for path in written), sep="\n")
