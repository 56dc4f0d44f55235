"""The latest games of a Lichess or Chess.com account, kept as PGN and brought up to date.

Both sites list games in the order of a time stamp. A file of games comes with a record of the span
of stamps that it covers, so that a later call asks only for what lies outside that span.
"""

import calendar
import dataclasses
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple, TypeVar
from urllib.parse import urlencode

from pydantic import BaseModel, Field, ValidationError

from chessworth.compute.atomic import write_text
from chessworth.compute.errors import ChessworthError
from chessworth.compute.outputs import output_folder
from chessworth.compute.progress import note, progress
from chessworth.games.clocks import site_speeds
from chessworth.games.downloads import BrokenReplyError, StatusError, get, read_reply, resumed
from chessworth.games.settings import GameFilter
from chessworth.games.text import read_text

Reply = TypeVar("Reply", bound=BaseModel)

_EARLIEST, _LATEST = 0, 2**62
_MAX_MONTH = 200_000_000
"""Bytes in one month of a Chess.com account."""


class Listed(NamedTuple):
    """A game in a site's list."""

    stamp: int
    """In Unix milliseconds."""
    pgn: str | None
    """None for a variant, or a game with no moves."""
    is_wanted: bool = True
    """Whether it was played at one of the speeds asked for."""


@dataclass(frozen=True)
class Account(ABC):
    """A player on one site. `mirror` is another address with the same API."""

    name: str
    mirror: str | None = None

    site: ClassVar[str]
    address: ClassVar[str]

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\w-]{1,50}", self.name, re.ASCII):
            raise ChessworthError(
                f"{self.name!r} is not a {self.site} user name. Give the name alone, in letters, "
                "digits, - and _."
            )

    @property
    def root(self) -> str:
        return re.sub(r"(/api|/pub)?/*$", "", self.mirror or self.address)

    @abstractmethod
    def listed(self, first: int, last: int, count: int, speeds: Sequence[str]) -> Iterator[Listed]:
        """The games stamped from `first` to `last`, newest first. It may stop after `count`."""

    def _parsed(self, kind: type[Reply], reply: bytes) -> Reply:
        try:
            return kind.model_validate_json(reply)
        except ValidationError as error:
            if reply.startswith(b"{") and error.errors()[0]["type"] == "json_invalid":
                raise BrokenReplyError from None
            raise ChessworthError(
                f"{self.root} does not answer as {self.site}'s API does. Check the address."
            ) from None


class _LichessPlayer(BaseModel):
    user: dict[str, object] = {}
    rating: int | None = None
    ai_level: int | None = Field(default=None, alias="aiLevel")

    @property
    def name(self) -> str:
        nameless = f"lichess AI level {self.ai_level}" if self.ai_level else "Anonymous"
        return str(self.user.get("name", nameless))


class _LichessGame(BaseModel):
    id: str
    created: int = Field(alias="createdAt", ge=0, lt=2**42)
    variant: str
    speed: str
    status: str
    players: dict[str, _LichessPlayer]
    winner: str | None = None
    moves: str = ""
    fen: str | None = Field(default=None, alias="initialFen")
    clock: dict[str, int] = {}
    clocks: list[int] = []
    """In centiseconds."""
    analysis: list[dict[str, object]] = []
    opening: dict[str, object] = {}

    def tags(self) -> dict[str, object]:
        started = datetime.fromtimestamp(self.created / 1000, UTC)
        white, black = (self.players.get(side, _LichessPlayer()) for side in ("white", "black"))
        # Lichess's own PGN has Time forfeit for both of these.
        endings = {"outoftime": "Lost on time", "timeout": "Abandoned"}
        return {
            "Event": f"Lichess {self.speed} game",
            "Site": f"https://lichess.org/{self.id}",
            "Date": f"{started:%Y.%m.%d}",
            "White": white.name,
            "Black": black.name,
            "Result": {"white": "1-0", "black": "0-1"}.get(self.winner or "", "1/2-1/2"),
            "UTCDate": f"{started:%Y.%m.%d}",
            "UTCTime": f"{started:%H:%M:%S}",
            "WhiteElo": white.rating,
            "BlackElo": black.rating,
            "Variant": "From Position" if self.fen else None,
            "TimeControl": f"{self.clock.get('initial')}+{self.clock.get('increment')}"
            if self.clock
            else "-",
            "ECO": self.opening.get("eco"),
            "Opening": self.opening.get("name"),
            "Termination": endings.get(self.status, "Normal"),
            "SetUp": 1 if self.fen else None,
            "FEN": self.fen,
        }

    def comment(self, ply: int) -> str:
        """The evaluation and the clock after a move, counted from 0."""
        notes = []
        score = self.analysis[ply] if ply < len(self.analysis) else {}
        if isinstance(mate := score.get("mate"), int):
            notes.append(f"[%eval #{mate}]")
        elif isinstance(centipawns := score.get("eval"), int):
            notes.append(f"[%eval {centipawns / 100:.2f}]")
        if ply < len(self.clocks):
            minutes, tenths = divmod(self.clocks[ply] // 10, 600)
            notes.append(f"[%clk {minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}]")
        return f" {{{' '.join(notes)}}}" if notes else ""

    def pgn(self) -> str | None:
        unfinished = self.status in ("created", "started", "aborted", "noStart")
        if self.variant not in ("standard", "fromPosition") or unfinished or not self.moves:
            return None
        tags = self.tags()
        head = "".join(_tag(name, value) for name, value in tags.items() if value is not None)
        black_starts = " b " in (self.fen or "")
        words = []
        for ply, move in enumerate(self.moves.split()):
            turn, is_black = divmod(ply + black_starts, 2)
            words.append(f"{turn + 1}{'...' if is_black else '.'} {move}{self.comment(ply)}")
        return f"{head}\n{' '.join(words)} {tags['Result']}"


def _tag(name: str, value: object) -> str:
    text = re.sub(r'[\x00-\x1f"\\]', " ", str(value))
    return f'[{name} "{text}"]\n'


class Lichess(Account):
    """Its games are stamped with their start."""

    site = "Lichess"
    address = "https://lichess.org"

    def listed(self, first: int, last: int, count: int, speeds: Sequence[str]) -> Iterator[Listed]:
        query: dict[str, object] = dict.fromkeys(("clocks", "evals", "opening"), "true")
        query["max"] = count
        if first > _EARLIEST:
            query["since"] = first
        if last < _LATEST:
            query["until"] = last
        if speeds:
            query["perfType"] = ",".join(speeds).replace("bullet", "ultraBullet,bullet")
        url = f"{self.root}/api/games/user/{self.name}?{urlencode(query, safe=',')}"
        with get(url, {"Accept": "application/x-ndjson"}) as response:
            for line in filter(None, response.iter_lines()):
                game = self._parsed(_LichessGame, line)
                yield Listed(game.created, game.pgn())


class _Archives(BaseModel):
    archives: list[str]


class _ChessComGame(BaseModel):
    end_time: int
    rules: str
    time_control: str = "?"
    pgn: str = ""


class _Month(BaseModel):
    games: list[_ChessComGame]


class ChessCom(Account):
    """Its games are stamped with their end."""

    site = "Chess.com"
    address = "https://api.chess.com"

    def listed(self, first: int, last: int, count: int, speeds: Sequence[str]) -> Iterator[Listed]:
        folder = f"{self.root}/pub/player/{self.name.lower()}/games"
        archives = self._parsed(_Archives, read_reply(f"{folder}/archives", _MAX_MONTH)).archives
        # Only the months are taken from these addresses, so that a mirror is never left.
        months = re.findall(r"/([0-9]{4}/(?:0[1-9]|1[0-2]))/?$", "\n".join(archives), re.MULTILINE)
        for month in sorted(months, reverse=True):
            start, end = _period(month.replace("/", "-"))
            if start > last or end < first:
                continue
            games = self._parsed(_Month, read_reply(f"{folder}/{month}", _MAX_MONTH)).games
            games = sorted(games, key=lambda game: game.end_time)[::-1]
            for game, speed in zip(
                games, site_speeds([g.time_control for g in games]), strict=True
            ):
                is_chess = game.rules == "chess" and re.search(r"\n\s*1\.", game.pgn)
                pgn = game.pgn.strip() if is_chess else None
                yield Listed(1000 * game.end_time, pgn, not speeds or speed in speeds)


def _period(date: str) -> tuple[int, int]:
    """The first and last stamp of a year, month or day, written as 2019-06-30."""
    year, *rest = map(int, date.split("-"))
    month = rest[0] if rest else 12
    day = rest[1] if len(rest) > 1 else calendar.monthrange(year, month)[1]
    start = calendar.timegm((year, *[*rest, 1, 1][:2], 0, 0, 0))
    end = calendar.timegm((year, month, day, 24, 0, 0))
    return 1000 * start, 1000 * end - 1


class _Span(BaseModel):
    """What a file of games covers: each wanted game stamped from `first` to `last`."""

    format: Literal[1] = 1
    first: int
    last: int
    games: int


@dataclass
class _Fetch:
    """A walk back through an account's games, from the stamp `last` to `first`."""

    account: Account
    speeds: Sequence[str]
    first: int
    last: int
    """Falls as the walk goes on, and ends below `first` if no older game is left."""
    newest: int = _EARLIEST
    games: list[str] = dataclasses.field(default_factory=list)
    left_out: int = 0

    def take(self, count: int) -> None:
        """Go on until there are `count` games. A list that breaks off resumes where it stopped."""
        with progress(f"Fetching from {self.account.site}", count) as advance:
            while len(self.games) < count and self.first <= self.last:
                resumed(self.account.root, lambda: self._page(count, advance), lambda: -self.last)

    def _page(self, count: int, advance: Callable[[int], None]) -> None:
        asked, seen, last = count - len(self.games), 0, self.last
        for game in self.account.listed(self.first, last, asked, self.speeds):
            if not self.first <= game.stamp <= last:
                continue
            seen += 1
            self.newest = max(self.newest, game.stamp)
            self.last = min(self.last, game.stamp - 1)
            if game.is_wanted and game.pgn:
                self.games.append(game.pgn + "\n\n")
                advance(1)
            elif game.is_wanted:
                self.left_out += 1
            if len(self.games) == count:
                return
        if seen < asked:
            self.last = self.first - 1

    @property
    def text(self) -> str:
        return "".join(reversed(self.games))


def _stored(path: Path) -> tuple[_Span, str] | None:
    try:
        return _Span.model_validate_json(path.with_suffix(".json").read_bytes()), read_text(path)
    except (OSError, ValidationError, ChessworthError):
        return None


def _update(account: Account, path: Path, count: int, filters: GameFilter) -> tuple[_Span, str]:
    """Add the newer games to those stored, and older ones if there are still too few."""
    first = _period(filters.since)[0] if filters.since else _EARLIEST
    last = _period(filters.until)[1] if filters.until else _LATEST
    span, text = _stored(path) or (_Span(first=first, last=first - 1, games=0), "")

    newer = _Fetch(account, filters.time_controls, span.last + 1, last)
    newer.take(count)
    if newer.last >= newer.first:  # it stopped short of the stored games, which would leave a gap
        span, text = _Span(first=newer.last + 1, last=newer.newest, games=0), ""
    older = _Fetch(account, filters.time_controls, first, span.first - 1)
    older.take(max(count - span.games - len(newer.games), 0))

    fetched = len(newer.games) + len(older.games)
    left_out = newer.left_out + older.left_out
    note(
        f"{account.site}: fetched {fetched:,} new game{'s' * (fetched != 1)} of {account.name}"
        + (f", and left out {left_out:,} of variants or without moves." if left_out else ".")
    )
    span = _Span(
        first=older.last + 1, last=max(span.last, newer.newest), games=span.games + fetched
    )
    return span, older.text + text + newer.text


def fetch_account(
    account: Account, out: Path, count: int, filters: GameFilter, force: bool = False
) -> Path:
    """Make a PGN file in `out` hold the account's latest `count` games or more, oldest first.

    The file is named for the site, the account, and the dates and speeds of `filters`. Variants and
    odds games are left out. After a ChessworthError, such as for an unknown name, nothing changed.
    """
    parts = [account.site.replace(".", ""), account.name, *sorted(set(filters.time_controls))]
    parts += [f"since-{filters.since}"] if filters.since else []
    parts += [f"until-{filters.until}"] if filters.until else []
    path = out / f"{'-'.join(parts).lower()}.pgn"
    record = path.with_suffix(".json")
    with output_folder(out, [path.name, record.name], force=force) as folder:
        try:
            span, text = _update(account, path, count, filters)
        except StatusError as error:
            raise ChessworthError(_refusal(account, error)) from None
        if not span.games:
            raise ChessworthError(
                f"{account.name} has no games of standard chess on {account.site}"
                + (
                    " that pass the filters. Loosen them."
                    if len(parts) > 2
                    else ". Check the name."
                )
            )
        write_text(folder / path.name, text)
        write_text(folder / record.name, span.model_dump_json() + "\n")
    return path


def _refusal(account: Account, error: StatusError) -> str:
    if error.status in (404, 410):
        mirror = " and the mirror" if account.mirror else ""
        return (
            f"{account.site} has no account named {account.name!r}, or it is closed. "
            f"Check the spelling{mirror}."
        )
    if error.status == 403:
        return (
            f"{account.site} refuses the request (HTTP 403). It may want to know who asks: set "
            "CHESSWORTH_CONTACT to your email address."
        )
    return str(error)
