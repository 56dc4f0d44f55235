"""Pick data/starter from the reference data. The same inputs give the same games.

python scripts/pick_starter.py classic-masters.pgn.zst endgame-wdl.csv.zst
"""

import argparse
import io
import tempfile
from pathlib import Path

import polars as pl

from chessworth.board.notation import to_fens
from chessworth.board.position import from_frame
from chessworth.games.ingest import GAMES, POSITIONS, ingest
from chessworth.games.settings import GameFilter
from chessworth.games.text import read_text, zstd

MASTERS, KASPAROVS, PIECES = 6000, 500, 5
FIRST_MASTERS = 2000
"""These open the file, and are a fair sample on their own: `max_games: 2000` gives them."""
KASPAROV = r"^Kasparov,? (G|Gar+[iy])( \(?(RUS|URS)\)?)?$"
"""Not Kasparian, not the program Kasparov's Gambit, and not a bare surname."""


def pick(book: Path, values: Path, out: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        ingest([book], Path(scratch), keep_duplicates=True)
        games = pl.read_parquet(Path(scratch, GAMES))
        ingest([book], Path(scratch), GameFilter(max_pieces=PIECES), keep_duplicates=True)
        endgames = pl.read_parquet(Path(scratch, GAMES))
        endings = from_frame(pl.read_parquet(Path(scratch, POSITIONS)))

    lines = read_text(book).split("\n")
    ends = dict(zip(games["line"], [*games["line"][1:], len(lines) + 1], strict=True))
    # A hash of the moves is a random order that no library's next version can change.
    shuffled = games.unique("moves_hash", keep="first").sort("moves_hash")
    first = shuffled.head(FIRST_MASTERS)
    others = shuffled.slice(FIRST_MASTERS)
    kasparov = others.filter(
        pl.any_horizontal(pl.col("white", "black").str.contains(KASPAROV)),
        # The book credits some games to players who were not yet born; he was born in 1963.
        pl.col("date").str.head(4).is_between(pl.lit("1975"), pl.lit("2005")),
    ).head(KASPAROVS)
    more = others.join(kasparov, "game", "anti", maintain_order="left").head(MASTERS - first.height)
    picked = {
        "masters": pl.concat([first.sort("line"), more.sort("line")]),
        "kasparov": kasparov.sort("line"),
        "endgames": endgames,
    }

    def save(name: str, text: str) -> None:
        option = zstd.CompressionParameter
        options: dict[int, int] = {option.compression_level: 19, option.checksum_flag: 1}
        (out / name).write_bytes(zstd.compress(text.encode(), options=options))

    out.mkdir(parents=True, exist_ok=True)
    for name, chosen in picked.items():
        texts = ("\n".join(lines[at - 1 : ends[at] - 1]).strip() for at in chosen["line"])
        save(f"{name}.pgn.zst", "\n\n".join(texts) + "\n")
        print(f"{name}: {chosen.height:,} games")

    fens = [fen.removesuffix(" 0 1") for fen in to_fens(endings)]
    table = pl.read_csv(io.StringIO(read_text(values))).filter(pl.col("fen").is_in(fens))
    save("endgame-wdl.csv.zst", table.write_csv())
    print(f"endgame-wdl: {table.height:,} positions")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("book", type=Path, help="classic-masters.pgn.zst")
    parser.add_argument("values", type=Path, help="endgame-wdl.csv.zst")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent.parent / "data/starter")
    pick(**vars(parser.parse_args()))
