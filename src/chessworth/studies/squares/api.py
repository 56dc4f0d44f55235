"""Value the squares in your own games."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Unpack

import polars as pl

from chessworth.compute.atomic import write_text
from chessworth.compute.bundled import reference_table, table_origin
from chessworth.compute.errors import ChessworthError
from chessworth.compute.frames import read_parquet, write_csv
from chessworth.compute.outputs import output_folder
from chessworth.evaluators.arguments import Uci
from chessworth.evaluators.protocol import Evaluator
from chessworth.games.ingest import DATASET_FILES, GAMES, POSITIONS, ingest
from chessworth.games.reading import find_files
from chessworth.games.settings import GameFilter
from chessworth.lab.evaluators import open_evaluator
from chessworth.pages.html.page import page
from chessworth.studies.squares.method.labels import (
    LabelSquares,
    are_alike,
    label_chunks,
    source_name,
    whole_game_groups,
)
from chessworth.studies.squares.method.sample import Sample
from chessworth.studies.squares.method.scores import cross_validate, cross_validate_paper
from chessworth.studies.squares.method.study import Player, find_player, study, values_table
from chessworth.studies.squares.method.tables import REFERENCE_FILE, ValueTables
from chessworth.studies.squares.page.section import own_section
from chessworth.studies.squares.settings import Squares

NO_PLAYER = "your files"
CHUNK_GAMES = 4000
OUTPUTS = ["index.html", "values.csv", "by-rating.csv"]
OUTPUTS += [f"ingested/{name}" for name in DATASET_FILES]


@dataclass(frozen=True)
class SquareValues:
    values: pl.DataFrame
    """The rows of values.csv for your games, with a `histogram` of each square's evaluations:
    21 bins, centred on -5, -4.5 and so on to +5 pawns."""
    metrics: dict[str, dict[str, float]]
    """`mse` and `r2` of `paper`, `adjusted` and `material`, by cross-validation over games."""
    games: int
    spellings: list[str]
    """The player's names in the files; empty without a player."""
    findings: list[str]
    """What the games show, in a few sentences."""
    by_rating: pl.DataFrame | None = None
    """With results as labels, the rows of by-rating.csv: each piece's value in pawns and in Elo."""
    reference: dict[str, str | int | bool] = field(default_factory=dict)
    """What the games were compared with: whose `table` it is, its `games` and its `labels`.
    Differences are tested only if your labels are `alike`: from its engine, at its limits."""


def _sample(
    read: Path,
    games: pl.DataFrame,
    labelling: LabelSquares,
    evaluator: Evaluator | None,
    player: Player | None,
) -> Sample:
    """Label the ingested positions, with those of only a few games in memory unpacked."""

    def chunks() -> Iterator[pl.DataFrame]:
        for first in range(0, games.height, CHUNK_GAMES):
            in_chunk = pl.col("game").is_between(first, first + CHUNK_GAMES - 1)
            yield read_parquet(read / POSITIONS, where=in_chunk)

    groups = whole_game_groups(chunks(), labelling.first_ply)
    frames = label_chunks(chunks(), groups, labelling, evaluator, games)
    if player:
        frames = (frame.join(player.sides, on="game", maintain_order="left") for frame in frames)
    sample = Sample.gathered(frames, int(games["plies"].sum()) + games.height)
    if player and not len(sample):
        raise ChessworthError(f"No game of {player.name} has labels. Give longer games.")
    return sample


def _study(
    out: Path, players: Sequence[str], labelling: LabelSquares, evaluator: Evaluator | None
) -> SquareValues:
    """Study the games in `out`/ingested, and write the results in `out`."""
    read = out / "ingested"
    reference = ValueTables.load(reference_table(REFERENCE_FILE))
    origin = table_origin(REFERENCE_FILE)
    # Shrinkage counts labelled positions, and a square has fewer of those between the steps.
    shrinkage = Squares().adjusted.shrinkage / labelling.ply_step
    settings = Squares.checked({"adjusted": {"shrinkage": shrinkage}})
    games = read_parquet(
        read / GAMES, ["game", "white", "black", "result", "plies", "white_elo", "black_elo"]
    )
    player = find_player(games, players) if players else None
    sample = _sample(read, games, labelling, evaluator, player)
    name, source = player.name if player else NO_PLAYER, source_name(labelling, evaluator)
    own = study(sample, name, source, settings, reference, games)
    metrics = {"paper": cross_validate_paper(sample, settings.seed)}
    metrics |= cross_validate(sample, settings, own.tables.zones)

    section = own_section(own, reference, origin, metrics)
    html = page(section.title, section.body)
    write_csv(out / "values.csv", values_table([reference, own.tables]), decimals=3)
    if own.by_rating is not None:
        write_csv(out / "by-rating.csv", own.by_rating, decimals=2)
    write_text(out / "index.html", html)
    spellings = list(player.spellings) if player else []
    return SquareValues(
        values=own.tables.published(),
        metrics=metrics,
        games=sample.games,
        spellings=spellings,
        findings=section.findings,
        by_rating=own.by_rating,
        reference={
            "table": origin,
            "games": reference.games,
            "labels": reference.source,
            "alike": are_alike(source, reference.source),
        },
    )


def square_values(
    files: str | Path | Iterable[str | Path],
    out: str | Path,
    *,
    players: str | Sequence[str] = (),
    labels: Literal["engine", "eval", "result"] = "engine",
    engine: str | Path = "stockfish",
    nodes: int = 1000,
    ply_step: int = 1,
    cache: bool = True,
    min_rating: int | None = None,
    max_rating: int | None = None,
    since: str | None = None,
    until: str | None = None,
    time_controls: str | Sequence[str] = (),
    max_games: int | None = None,
    encoding: str | None = None,
    force: bool = False,
    **uci: Unpack[Uci],
) -> SquareValues:
    """Value every piece on every square in PGN files, beside the bundled master games.

    It writes values.csv and index.html in the folder `out`, and the games as they were read in
    `out`/ingested. `players` are the names of one person, whose own pieces are then valued.
    `labels="eval"` reads the files' [%eval] comments, and `labels="result"` uses each game's
    result, which adds by-rating.csv; neither needs an engine. `ply_step=5` labels every fifth ply.
    The filters are those of `ingest`.
    With fewer than 200 games, squares are pooled into zones. It takes `force` to replace a file
    that is not as chessworth left it.

    Raises ChessworthError if the name fits no one or two people, or no game is left to study.
    """
    filters = GameFilter.checked(
        {
            "players": players,
            "min_rating": min_rating,
            "max_rating": max_rating,
            "since": since,
            "until": until,
            "time_controls": time_controls,
            "max_games": max_games,
            "encoding": encoding,
        }
    )
    labelling = LabelSquares.checked({"source": labels, "nodes": nodes, "ply_step": ply_step})
    paths = find_files([files] if isinstance(files, str | Path) else files)
    with output_folder(out, OUTPUTS, force=force) as folder:
        evaluator = None
        if labels == "engine":
            evaluator = open_evaluator(engine, nodes=nodes, cache=cache, **uci)
        counts = ingest(paths, folder / "ingested", filters)
        if not counts.games:
            fix = (
                "Loosen the filters" if counts.filtered else "`chessworth ingest` lists the causes"
            )
            raise ChessworthError(f"No game is left to study ({counts}). {fix}.")
        return _study(folder, filters.players, labelling, evaluator)
