from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chessworth.lab.options import Force, Json
from chessworth.lab.output import print_json

if TYPE_CHECKING:
    from chessworth.games.downloads import Download

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)

Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write into.")]


@app.callback()
def _about() -> None:
    """Download games or tablebases, checked against their checksums. Run again to resume.

    \b
    Example:
      chessworth download lichess 2014-09
      chessworth download syzygy
    """


@app.command()
def lichess(
    month: Annotated[str, typer.Argument(metavar="YYYY-MM", help="From 2013-01 on.")],
    out: Out = Path("data/lichess"),
    force: Force = False,
    mirror: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Another site; also CHESSWORTH_LICHESS_MIRROR."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Download one month of rated Lichess games. Recent months are tens of gigabytes.

    \b
    Example:
      chessworth download lichess 2014-09
    """
    from chessworth.games.downloads import download_lichess

    _show(download_lichess(month, out=out, mirror=mirror, force=force), as_json)


@app.command()
def syzygy(
    out: Out = Path("data/syzygy"),
    pieces: Annotated[int, typer.Option(help="The most pieces: 3, 4 or 5.")] = 5,
    mirror: Annotated[
        str | None, typer.Option(metavar="URL", help="Another site; also CHESSWORTH_SYZYGY_MIRROR.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Download the Syzygy win/draw/loss tables for 3 to 5 pieces: 145 files, 378 MB.

    \b
    Example:
      chessworth download syzygy --out data/syzygy
    """
    from chessworth.games.downloads import download_syzygy

    _show(download_syzygy(out=out, pieces=pieces, mirror=mirror), as_json)


def _show(done: "Download", as_json: bool) -> None:
    if as_json:
        print_json(done)
    else:
        size = f"{done.bytes / 2**20:,.1f} MB"
        print(f"{done.path}: {size}; files checked {done.files}, downloaded {done.fetched}")
