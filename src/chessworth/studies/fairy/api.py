"""Values of fairy pieces."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from chessworth.board.notation import from_boards, parse_fen
from chessworth.board.position import SQUARE_NAMES
from chessworth.compute.bundled import reference_table
from chessworth.compute.errors import ChessworthError
from chessworth.compute.frames import read_parquet
from chessworth.compute.progress import warn
from chessworth.pages.html.pictures import save_picture
from chessworth.pages.html.strings import chart, paragraph, side_by_side, table
from chessworth.studies.fairy.figures import score_board, value_chart
from chessworth.studies.fairy.method import article, stored
from chessworth.studies.fairy.method.calibration import estimates
from chessworth.studies.fairy.method.measures import measure
from chessworth.studies.fairy.method.pieces import ARTICLE_PIECES, BUILT_IN, Piece, piece
from chessworth.studies.fairy.method.published import Boards, rounded
from chessworth.studies.fairy.method.reach import for_colour


@dataclass(frozen=True)
class FairyValues:
    """Each dictionary is keyed by piece name. What a method does not give is None."""

    method: str
    betza: dict[str, str]
    values: dict[str, float]
    """Pawns. The published method rounds them to whole numbers, 1 at least."""
    intervals: dict[str, tuple[float, float]] | None = None
    """The calibrated method's 95% intervals."""
    totals: dict[str, float] | None = None
    unrounded: dict[str, float] | None = None
    squares: dict[str, dict[str, float]] | None = None
    """The published method's score on each empty square."""

    def as_table(self) -> tuple[list[str], list[list[str]]]:
        """A header and rows of text."""
        columns = {"Piece": list(self.betza), "Betza": list(self.betza.values())}
        if self.totals and self.unrounded:
            columns["Total"] = [f"{total:g}" for total in self.totals.values()]
            columns["Unrounded"] = [f"{value:.2f}" for value in self.unrounded.values()]
        digits = 2 if self.intervals else 0
        columns["Pawns"] = [f"{value:.{digits}f}" for value in self.values.values()]
        if self.intervals:
            columns["95% interval"] = [f"{a:.2f} to {b:.2f}" for a, b in self.intervals.values()]
        return list(columns), [list(row) for row in zip(*columns.values(), strict=True)]


def _published(pieces: list[Piece], fen: str, colour: str, out: Path | None) -> FairyValues:
    board, white = parse_fen(fen), colour == "white"
    boards = Boards(for_colour(from_boards([board]), white))
    upright = [square ^ 56 if white else square for square in range(64)]
    scores = {placed.name: boards.scores(placed)[upright, 0] for placed in pieces}
    totals = {name: float(each.sum()) for name, each in scores.items()}
    empty = [square for square in range(64) if board.piece_at(square) is None]
    result = FairyValues(
        "published",
        {placed.name: placed.betza for placed in pieces},
        {name: int(rounded(total)) for name, total in totals.items()},
        totals=totals,
        unrounded={name: total / article.DIVISOR for name, total in totals.items()},
        squares={
            name: {SQUARE_NAMES[square]: float(each[square]) for square in empty}
            for name, each in scores.items()
        },
    )
    if out:
        drawn = [score_board(board, f"{colour.title()} {name}", s) for name, s in scores.items()]
        body = paragraph(board.fen()) + table(*result.as_table(), left=2) + side_by_side(drawn)
        save_picture(out, "Fairy pieces by Neoliminal's method", body, drawn)
    return result


def _calibrated(pieces: list[Piece], out: Path | None) -> FairyValues:
    calibration = stored.from_frame(read_parquet(reference_table(stored.CALIBRATION_TABLE)))
    sample = read_parquet(reference_table(stored.SAMPLE_TABLE))
    for placed in pieces:
        is_new = placed.betza not in (BUILT_IN[name] for name in ARTICLE_PIECES)
        divergent = any(ray.moves != ray.captures for ray in placed.rays)
        if is_new and divergent and not calibration.counts_quiet_moves:
            warn(f"{placed.name} moves and captures differently; only its captures are valued")
    found = estimates(calibration, measure(pieces, sample))
    result = FairyValues(
        "calibrated",
        {placed.name: placed.betza for placed in pieces},
        {name: each.value for name, each in found.items()},
        intervals={name: (each.low, each.high) for name, each in found.items()},
    )
    if out:
        caption = f"Values with 95% intervals, from {sample.height:,} master middlegames."
        dots = chart(value_chart(found), caption, 120 + 30 * len(found))
        save_picture(out, "Calibrated fairy pieces", dots + table(*result.as_table(), left=2), [])
    return result


def fairy_values(
    pieces: str | Iterable[str] = (),
    *,
    method: Literal["published", "calibrated"] = "published",
    fen: str | None = None,
    colour: Literal["white", "black"] | None = None,
    out: str | Path | None = None,
) -> FairyValues:
    """Value the article's ten pieces and `pieces`, each "NAME=BETZA" or a built-in name.

    The published method puts a piece of `colour` (black by default) on each empty square of `fen`
    (the article's by default). The calibrated one averages over bundled master middlegames.
    `out` is a picture to write, ending in .html or, for the published method, .svg.
    Raises ChessworthError for a bad FEN, or for notation that is not supported.
    """
    given: dict[str, Piece] = {}
    for text in [pieces] if isinstance(pieces, str) else pieces:
        new = piece(*text.split("=", 1))
        if given.setdefault(new.name, new) != new:
            raise ChessworthError(f"Two pieces are called {new.name!r}. Rename one.")
    listed = list(({name: piece(name) for name in ARTICLE_PIECES} | given).values())
    path = None if out is None else Path(out)
    if method not in ("published", "calibrated"):
        raise ChessworthError(f"There is no method {method!r}. Use published or calibrated.")
    if colour not in (None, "white", "black"):
        raise ChessworthError(f"There is no colour {colour!r}. Use white or black.")
    if method == "published":
        return _published(listed, article.FEN if fen is None else fen, colour or "black", path)
    if fen is not None or colour is not None:
        raise ChessworthError(
            "Calibrated values are means over many positions in both colours. Leave out the "
            "position and the colour, or use the published method."
        )
    return _calibrated(listed, path)
