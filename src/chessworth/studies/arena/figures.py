"""A table's heatmaps and the ranking, as SVG."""

from collections.abc import Iterator, Mapping

import numpy as np
from markupsafe import Markup

from chessworth.board.position import KINGS, PIECE_NAMES
from chessworth.learning.intervals import Interval
from chessworth.pages.boards import Scale, heatmap_svg
from chessworth.pages.charts import PALETTE
from chessworth.search.table import PHASE_NAMES, REACHABLE, PieceSquareTable


def table_maps(table: PieceSquareTable) -> Iterator[tuple[str, Markup]]:
    """A file name and a heatmap for each piece in each phase."""
    for piece, phase in np.ndindex(6, 2):
        values = np.where(REACHABLE[piece], table.values[phase, piece], np.nan)
        middle = float(np.nanmedian(values))
        reach = max(float(np.nanquantile(np.abs(values - middle), 0.95)), 0.1)
        name, when = PIECE_NAMES[piece], PHASE_NAMES[phase]
        scale = Scale(middle - reach, middle + reach, "pawns")
        digits = "+.2f" if piece == KINGS else ".2f"
        title = f"White {name}, {when}"
        yield f"white-{name}.{when}.svg", heatmap_svg(values, title, scale, number_format=digits)


def ranking_svg(ratings: Mapping[str, Interval], title: str) -> Markup:
    """A bar with its interval for each rating, under its name."""
    low = min(0, *(rating.low for rating in ratings.values()))
    high = max(1, *(rating.high for rating in ratings.values()))

    def x(elo: float) -> str:
        return f"{12 + 296 * (elo - low) / (high - low):.1f}"

    parts = []
    for row, (name, rating) in enumerate(ratings.items()):
        y, colour = 46 + 42 * row, PALETTE[0 if rating.value >= 0 else 1]
        parts.append(
            Markup(
                '<text x="12" y="{y}">{name}</text>'
                '<text x="308" y="{y}" text-anchor="end" font-weight="600">{elo}</text>'
                '<path d="M{zero} {bar}H{value}" stroke="{colour}" stroke-width="12"/>'
                '<path d="M{low} {bar}H{high}M{zero} {top}v18" stroke="#1d232a"/>'
            ).format(
                y=y,
                bar=y + 14,
                top=y + 5,
                name=name,
                colour=colour,
                elo=f"{rating.value:+.0f}" if rating.high > rating.low else "0",
                zero=x(0),
                **{end: x(elo) for end, elo in rating._asdict().items()},
            )
        )
    return Markup(
        '<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="{0}" width="320" '
        'height="{1}" viewBox="0 0 320 {1}" font-family="system-ui, sans-serif" font-size="13">'
        '<rect width="320" height="{1}" fill="#fff"/>'
        '<text x="160" y="18" text-anchor="middle" font-weight="600">{0}</text>{2}</svg>'
    ).format(title, 34 + 42 * len(ratings), Markup().join(parts))
