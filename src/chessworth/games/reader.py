"""PGN files as a stream of batches of legal games, from the fast reader or else the strict one."""

import re
from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass, field
from pathlib import Path

import chess
import numpy as np
import polars as pl

from chessworth.board.notation import from_move, to_move
from chessworth.compute.errors import ChessworthError
from chessworth.compute.progress import warn
from chessworth.games.clocks import SAMPLE_PLIES
from chessworth.games.fast import TAGS, plain_games, replayed
from chessworth.games.passages import Passages, Rejection, passages
from chessworth.games.settings import GameFilter
from chessworth.games.strict import Game, read_passage
from chessworth.games.text import Advance, NotTextError, Text, TruncatedError, members

_SCHEMA = pl.Schema(
    {
        "passage": pl.UInt32(),
        "place": pl.Int64(),
        "line": pl.Int64(),
        **dict.fromkeys([*TAGS, "first_clock", "result", "fen"], pl.String()),
        "moves": pl.List(pl.UInt16),
        "note_plies": pl.List(pl.UInt16),
        **dict.fromkeys(["evals", "clocks", "move_times", "first_move_times"], pl.List(pl.String)),
        "ended": pl.Boolean(),
    }
)
_NOT_PGN = {
    r"\A\s*\Z": "empty",
    r"(?i)\A\s*<(?:!doctype|html|head|body|\?xml)": "a web page or XML; save the PGN itself",
    r"\Aversion https://git-lfs": "a Git LFS pointer; run `git lfs pull`",
    r'\A\s*(?:\{\s*"|\[\s*[{"])': "JSON; export the games as PGN",
    r"(?:\w{1,8}/){7}\w{1,8} [wb]\b": "a list of FENs, for `chessworth positions` or `evaluate`",
    r"\A(?:[^\n,;\t]*[,;\t]){2}.*\n(?:[^\n,;\t]*[,;\t]){2}": "a CSV table; export the games as PGN",
    r"": "text with no tags and no moves; export the games as PGN",
}


@dataclass(frozen=True)
class GameBatch:
    source: str
    """The file's name, and within a zip the member's."""
    games: pl.DataFrame
    """In input order: `place` among all the batch's games from 0, `line`, the tags, `result`,
    `fen` (null for the usual start), `moves`, `note_plies` with `evals`, `clocks` and
    `move_times`, and `ended`."""
    rejections: list[Rejection]
    filtered: int
    """The number of games that the condition left out."""

    @property
    def size(self) -> int:
        return self.games.height + len(self.rejections) + self.filtered


def _row(passage: int, place: int, game: Game) -> dict[str, object]:
    noted = sorted({*game.evals, *game.clocks, *game.move_times})
    return {
        "passage": passage,
        "place": place,
        "line": game.line,
        **{column: game.tags.get(name.lower()) for column, name in TAGS.items()},
        "result": game.result,
        "fen": game.start.fen() if game.tags.get("fen") else None,
        "moves": [from_move(move) for move in game.moves],
        "first_clock": next(iter(game.clocks.values()), None),
        "first_move_times": list(game.move_times.values())[:SAMPLE_PLIES],
        "note_plies": noted,
        "evals": [game.evals.get(ply) for ply in noted],
        "clocks": [game.clocks.get(ply) for ply in noted],
        "move_times": [game.move_times.get(ply) for ply in noted],
        "ended": game.ended,
    }


def read_block(
    source: str, block: Passages, select: Callable[[pl.DataFrame], pl.DataFrame]
) -> GameBatch:
    """Read one block. `select` takes games with their tags and returns the rows to keep."""
    plain = plain_games(block.texts)
    wanted = select(plain)
    fast = replayed(wanted)
    settled = {*plain["passage"].to_list()} - {*wanted["passage"].to_list()}
    filtered = len(settled)
    settled.update(fast["passage"].to_list())

    rows, rejections = [], []
    sizes = np.ones(len(block.texts), np.int64)
    for index in sorted(set(range(len(block.texts))) - settled):
        found = list(read_passage(block.texts[index], block.lines[index], block.ending(index)))
        sizes[index] = len(found)
        for place, game in enumerate(found):
            if isinstance(game, Game):
                rows.append(_row(index, place, game))
            else:
                rejections.append(game)
    games = fast.with_columns(
        line=pl.Series(block.lines, dtype=pl.Int64).gather(fast["passage"]),
        place=pl.lit(0, pl.Int64),
        fen=pl.lit(None, pl.String),
        ended=True,
    ).select(_SCHEMA.names())
    if rows:
        slow = select(pl.DataFrame(rows, _SCHEMA))
        filtered += len(rows) - slow.height
        games = pl.concat([games, slow]).sort("passage", maintain_order=True)
    before = pl.Series(np.cumsum(sizes) - sizes).gather(games["passage"])
    games = games.with_columns(pl.col("place") + before).drop("passage")
    return GameBatch(source, games, rejections, filtered)


def _no_games(name: str, opening: str) -> str:
    look = next(look for pattern, look in _NOT_PGN.items() if re.search(pattern, opening))
    return f"{name} holds no games. It seems to be {look}."


@dataclass
class Doubts:
    """What reading some files has shown, beside their games."""

    skipped: list[str] = field(default_factory=list)
    """Why each member of a zip that held no games was passed over."""
    truncated: list[str] = field(default_factory=list)
    """The names of the archives that are cut short."""
    encoding: str | None = None
    """A sentence on the first file that is not Unicode, which shows one of its names."""
    _shows_name: bool = False

    def check_encoding(self, source: str, encoding: str, texts: list[str]) -> None:
        is_unicode = encoding.startswith(("ascii", "utf"))
        if self._shows_name or (is_unicode and not any("\ufffd" in text for text in texts)):
            return
        odd = "\ufffd" if is_unicode else "[^\0-\x7f]"
        text = "".join(texts)
        name = re.search(rf'\[(?:White|Black) "([^"\n]{{0,40}}{odd}[^"\n]{{0,40}})', text)
        if name and is_unicode:
            self.encoding = (
                f"{source} is UTF-8 only in part, so a name reads {name[1]!r}. If it was joined "
                "from several files, give those, with --encoding for the ones that need it."
            )
        elif name:
            self.encoding = _encoding_advice(source, encoding, "a name", name[1])
        elif not (self.encoding or is_unicode) and (found := re.search(odd, text)):
            word = re.split(r'[\s"]', text[max(found.start() - 20, 0) : found.start()])[-1]
            word += re.split(r'[\s"]', text[found.start() : found.start() + 20])[0]
            self.encoding = _encoding_advice(source, encoding, "a word", word)
        self._shows_name = bool(name)


def _encoding_advice(source: str, encoding: str, what: str, example: str) -> str:
    written = example.encode(encoding, "replace")
    readings = {other: written.decode(other, "replace") for other in ("cp1250", "cp1251")}
    offers = [f"{other} gives {text!r}" for other, text in readings.items() if text != example]
    return (
        f"{source} is not UTF-8. It was taken as {encoding}, in which {what} reads {example!r}. "
        f"If that is wrong, give --encoding: {', '.join(offers) or 'cp850 reads old DOS files'}."
    )


def read_batches(
    path: Path,
    doubts: Doubts,
    encoding: str | None = None,
    select: Callable[[pl.DataFrame], pl.DataFrame] = lambda games: games,
    advance: Advance = lambda size: None,
) -> Iterator[GameBatch]:
    """Every game of a file, accepted, rejected or filtered out.

    A truncated archive gives its whole games, and is listed in `doubts`. A file with no games at
    all is a ChessworthError that says what it seems to be.
    """
    found = cut = False
    problems = []
    for name, file in members(path, advance):
        text = Text(file, name, encoding)
        opening, count = "", 0
        try:
            for block in passages(text):
                opening = opening or block.texts[0][:2000]
                cut |= block.cut
                doubts.check_encoding(name, text.encoding, block.texts)
                batch = read_block(name, block, select)
                count += batch.size
                yield batch
            if not count:
                problems.append(_no_games(name, opening))
        except NotTextError as error:
            problems.append(str(error))
        found |= count > 0
    if cut and not found:
        raise TruncatedError(path.name)
    if not found:
        raise ChessworthError(problems[0] if problems else _no_games(path.name, ""))
    doubts.skipped += problems
    if cut:
        doubts.truncated.append(path.name)


def find_game(path: Path, number: int, encoding: str | None = None) -> tuple[str, pl.DataFrame]:
    """The source and the row of a file's game `number`, counted from 1.

    Damaged games count too. If that game is damaged or absent, a ChessworthError says so.
    """
    encoding = GameFilter.checked({"encoding": encoding}).encoding
    doubts = Doubts()
    count = 0
    for batch in read_batches(path, doubts, encoding):
        if 0 <= (place := number - 1 - count) < batch.size:
            if (game := batch.games.filter(place=place)).height:
                if doubts.encoding and not encoding:
                    warn(doubts.encoding)
                return batch.source, game
            line, reason = astuple(
                batch.rejections[place - int((batch.games["place"] < place).sum())]
            )
            raise ChessworthError(
                f"{batch.source}, line {line}: {reason}. Mend game {number} or choose another."
            )
        count += batch.size
    if doubts.truncated:
        raise TruncatedError(path.name)
    raise ChessworthError(f"{path.name} has no game {number}. Choose one from 1 to {count}.")


def read_game(
    path: Path, number: int = 1, encoding: str | None = None
) -> tuple[chess.Board, list[chess.Move]]:
    """The start position and main line of the game that `find_game` finds."""
    game = find_game(path, number, encoding)[1].row(0, named=True)
    return chess.Board(game["fen"] or chess.STARTING_FEN), list(map(to_move, game["moves"]))
