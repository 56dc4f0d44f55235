"""What a player should work on, and where a game turned."""

import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, Unpack

import polars as pl

from chessworth.compute.atomic import write_text
from chessworth.compute.errors import ChessworthError
from chessworth.compute.frames import write_csv
from chessworth.compute.outputs import output_file, output_folder
from chessworth.compute.progress import note, warn
from chessworth.evaluators.arguments import Uci
from chessworth.evaluators.settings import find_stockfish
from chessworth.games.accounts import Account, ChessCom, Lichess, fetch_account
from chessworth.games.reading import Reading, find_files, read_games, read_one_game
from chessworth.games.settings import GameFilter
from chessworth.lab.evaluators import open_engine
from chessworth.search.shipped.named import load_table
from chessworth.studies.coach.method import selection
from chessworth.studies.coach.method.analysis import (
    COACH_NODES,
    REVIEW_NODES,
    coach_scores,
    recorded_scores,
)
from chessworth.studies.coach.method.findings import Coaching, coach_player
from chessworth.studies.coach.method.moves import judged_moves
from chessworth.studies.coach.method.placement import with_placement
from chessworth.studies.coach.method.review import Review, review_game
from chessworth.studies.coach.page.coach import coach_page
from chessworth.studies.coach.page.review import review_page
from chessworth.studies.coach.page.study import drills_pgn

PAGE, MOVES, DRILLS = "index.html", "moves.csv", "drills.pgn"
MANY_GAMES = 500
ACCOUNT_GAMES = 200
"""How many of an account's games are judged, unless `latest` says."""


def _with_places(games: pl.DataFrame, reading: Reading, encoding: str | None) -> pl.DataFrame:
    """Add each game's `file`, its `game_in_file`, and the `review` command that opens it."""
    rows = []
    for path, place in map(reading.locate, games["number"]):
        file = str(path).encode(errors="replace").decode()
        words = ["chessworth", "review", file, "--game", str(place), "--out", "game.html"]
        words += ["--encoding", encoding] if encoding else []
        rows.append((file, place, shlex.join(words)))
    return games.hstack(pl.DataFrame(rows, ["file", "game_in_file", "review"], orient="row"))


def _player_games(
    files: Sequence[Path], filters: GameFilter, latest: int | None, needs_evals: bool
) -> tuple[str, pl.DataFrame, pl.DataFrame]:
    """The player's most frequent name, the games, and their positions with `mine`."""
    read, positions, reading = read_games(files, filters, keep_duplicates=True)
    games, name = selection.own_games(read, reading.spellings), reading.spellings[0]
    if games.is_empty():
        raise ChessworthError(
            f"{name!r} has no game here that has moves and passes the filters. "
            "Give other games, or loosen the filters."
        )
    if left_out := read.height - games.height:
        note(f"Left out {left_out:,} of the games, as repeated, empty or played against oneself.")
    if needs_evals:
        count, games = games.height, selection.with_evals(games, positions)
        if games.is_empty():
            raise ChessworthError("These games have no [%eval] comments. Leave out --labels eval.")
        if games.height < count:
            warn(f"left out {count - games.height:,} of the games, which have no [%eval] comments.")
    games = selection.latest_games(games, latest) if latest else games
    games = _with_places(games, reading, filters.encoding)
    positions = positions.join(games.select("game", "as_white"), "game", maintain_order="left")
    return name, games, positions.with_columns(mine=pl.col("as_white") == pl.col("white_to_move"))


def _check_sources(
    paths: Sequence[Path], filters: GameFilter, accounts: Sequence[Account], mirror: str | None
) -> None:
    if not (paths or accounts):
        raise ChessworthError(
            "There are no games to read. Give a PGN file, --lichess NAME or --chesscom NAME."
        )
    if not (filters.players or accounts):
        raise ChessworthError("There is no player to coach. Give a name with --player.")
    if mirror and not accounts:
        raise ChessworthError("--mirror is for an account. Give --lichess or --chesscom too.")


def _can_do_without(evaluator: str | Path, labels: str) -> bool:
    """Recorded evaluations need an engine only for the better moves."""
    if labels == "eval" and evaluator == "stockfish":
        try:
            find_stockfish()
        except ChessworthError as error:
            warn(f"there will be no better moves and no drills. {error}")
            return True
    return False


def _moves_table(games: pl.DataFrame, moves: pl.DataFrame) -> pl.DataFrame:
    places = games.select("game", "file", "game_in_file")
    played = moves.drop_nulls("san").join(places, "game", maintain_order="left")
    return played.select(
        pl.col("number").alias("game"),
        pl.col("ply") + 1,
        *("san", "mine", "piece", "loss", "judgement", "chance", "phase", "seconds"),
        *("hung_piece", "hung_square", "file", "game_in_file"),
    )


def coach(
    files: str | Path | Iterable[str | Path] = (),
    player: str | Sequence[str] = (),
    out: str | Path = "coaching",
    *,
    lichess: str | None = None,
    chesscom: str | None = None,
    mirror: str | None = None,
    latest: int | None = None,
    labels: Literal["engine", "eval"] = "engine",
    since: str | None = None,
    until: str | None = None,
    time_controls: str | Sequence[str] = (),
    encoding: str | None = None,
    evaluator: str | Path = "stockfish",
    nodes: int = COACH_NODES,
    cache: bool = True,
    force: bool = False,
    **uci: Unpack[Uci],
) -> Coaching:
    """Compare a player with their opponents, and write index.html, moves.csv and drills.pgn.

    `player` is a name, or several names of one person. `latest` keeps so many of the most recent
    games that pass the filters, which are those of `ingest`. With `labels="eval"` moves are judged
    by the games' [%eval] comments. `nodes` is the engine's limit for a suspect move.

    `lichess` and `chesscom` name accounts, in place of `files` and `player` or beside them. Their
    latest games, 200 by default, are kept as PGN in `out`, and a later call fetches only new ones.
    `mirror` is another address with the same API.

    Raises ChessworthError if the name fits no one or two people, or, unless `force`, if a file that
    it would replace is not as chessworth left it.
    """
    if labels not in ("engine", "eval"):
        raise ChessworthError(f"There are no labels {labels!r}. Give `engine` or `eval`.")
    if latest is not None and latest < 1:
        raise ChessworthError(f"Cannot keep the latest {latest} games. Give 1 or more.")
    chosen = {"players": player, "since": since, "until": until, "time_controls": time_controls}
    filters = GameFilter.checked(chosen | {"encoding": encoding})
    paths = find_files([files] if isinstance(files, str | Path) else files)
    named = {Lichess: lichess, ChessCom: chesscom}
    accounts = [site(name, mirror) for site, name in named.items() if name is not None]
    _check_sources(paths, filters, accounts, mirror)
    if accounts and not paths:
        latest = latest or ACCOUNT_GAMES

    out = Path(out).expanduser()
    with output_folder(out, (PAGE, MOVES, DRILLS), force=force) as folder:
        for account in accounts:
            paths.append(fetch_account(account, out, latest or ACCOUNT_GAMES, filters, force))
        players = (*filters.players, *(f"={account.name}" for account in accounts))
        filters = filters.model_copy(update={"players": players})
        name, games, positions = _player_games(paths, filters, latest, labels == "eval")
        lacking = _can_do_without(evaluator, labels)
        engine = None if lacking else open_engine(evaluator, nodes=nodes, cache=cache, **uci)
        if engine and labels == "engine":
            hint = " For fewer, give --latest N." if games.height > MANY_GAMES else ""
            note(
                f"Judging {positions.height - games.height:,} moves, then the suspects again.{hint}"
            )
            scores, source = coach_scores(games, positions, engine), engine.name
        else:
            scores, source = recorded_scores(positions), "the games' own [%eval] comments"
        table = load_table("tuned").values[0]
        moves = with_placement(judged_moves(games, positions, scores), table)
        found, drills = coach_player(
            name, source, games, moves, (engine.scaled(3), engine) if engine else None
        )
        answered = sum(bool(drill.line) for own in drills.values() for drill in own)
        write_text(folder / PAGE, coach_page(found, moves, table, answered))
        write_csv(folder / MOVES, _moves_table(games, moves))
        if answered:
            write_text(folder / DRILLS, drills_pgn(name, drills))
    return found


def review(
    file: str | Path,
    game: int = 1,
    *,
    out: str | Path | None = None,
    encoding: str | None = None,
    evaluator: str | Path = "stockfish",
    nodes: int = REVIEW_NODES,
    cache: bool = True,
    force: bool = False,
    **uci: Unpack[Uci],
) -> Review:
    """Judge each move of a file's game number `game`, from 1, and value each piece throughout.

    `out` is a page to write, ending in .html; one that is not as chessworth left it is replaced
    only with `force`. `nodes` is the engine's limit for each position; suspect moves get three
    times as many. A game that is absent, damaged or without moves is a ChessworthError.
    """
    path, *others = find_files([file])
    if others:
        raise ChessworthError(f"{file} stands for several files. Name one, such as {path}.")
    games, positions = read_one_game(path, game, encoding)
    if positions.height < 2:
        raise ChessworthError(f"Game {game} of {path.name} has no moves. Choose another.")
    with output_file(out, (".html", ".htm"), force=force) as page:
        engine = open_engine(evaluator, nodes=nodes, cache=cache, **uci)
        found = review_game(games, positions, engine)
        if page:
            write_text(page, review_page(found))
    return found
