"""The endgame study's static SVGs, for MLflow, the docs and the report's card."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup

from chessworth.pages.charts import PALETTE
from chessworth.studies.endgames.method.comparison import ArmComparison
from chessworth.studies.endgames.method.standing import BestNetResults
from chessworth.studies.endgames.settings import SMALL, TUNED

WIDTH, ROW = 960, 24
LEFT, RIGHT = 370, 610
"""The ends of the axis."""
INK, SOFT, GREY, FAINT = "#1d232a", "#59636e", "#9aa3ad", "#e6e9ed"
VERDICT_COLOURS = {"better": PALETTE[0], "worse": PALETTE[5], "undecided": PALETTE[6]}


def _text(x: float, y: float, words: str, anchor: str = "start", colour: str = INK) -> Markup:
    template = Markup('<text x="{:.0f}" y="{:.0f}" text-anchor="{}" fill="{}">{}</text>')
    return template.format(x, y + 4, anchor, colour, words)


def _line(x1: float, y1: float, x2: float, y2: float, colour: str, width: float = 1) -> Markup:
    template = Markup('<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}" stroke="{}" stroke-width="{}"/>')
    return template.format(x1, y1, x2, y2, colour, width)


def _svg(width: int, height: float, title: str, size: int, marks: Sequence[Markup]) -> Markup:
    return Markup(
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" width="{0}" height="{1}" '
        'font-family="system-ui, sans-serif" font-size="{3}" role="img"><title>{2}</title>'
        '<rect width="100%" height="100%" fill="#fff"/>\n{4}</svg>\n'
    ).format(width, height, title, size, Markup("\n").join(marks))


def _bold(mark: Markup, size: int = 13) -> Markup:
    return Markup('<g font-size="{}" font-weight="600">{}</g>').format(size, mark)


def _panels(
    comparison: ArmComparison, standing: BestNetResults
) -> Iterator[tuple[str, str | None, list[dict[str, Any]]]]:
    """A heading, the arm that the rows are measured against, and the rows."""
    arms = comparison.arms.fill_nan(None).to_dicts()
    rivals = {row["arm"]: comparison.rival(row["arm"]) for row in arms}
    for suffix, heading in (
        ("", "All the training games"),
        (TUNED, "After equal tuning"),
        (SMALL, "A quarter of the games"),
    ):
        rival = comparison.baseline + suffix
        said_above = SMALL if suffix == SMALL else ""
        rows = [
            row | {"title": comparison.title(row["arm"].removesuffix(said_above))}
            for row in arms
            if rivals[row["arm"]] == rival
        ]
        if rows:
            yield heading, rival, rows
    others = [row | {"arm": ""} for row in standing.baselines.fill_nan(None).to_dicts()]
    for row in standing.by_depth.fill_nan(None).to_dicts()[1:]:
        others.insert(-1, row | {"arm": standing.arm, "title": f"With {plies_ahead(row['plies'])}"})
    yield "Baselines and look-ahead", None, others


def plies_ahead(plies: int) -> str:
    return f"{plies} {'ply' if plies == 1 else 'plies'} of look-ahead"


def comparison_svg(comparison: ArmComparison, standing: BestNetResults) -> str:
    """Each arm's MSE with its interval, and its paired difference from its panel's baseline."""
    panels = list(_panels(comparison, standing))
    most = max(row["mse_high"] or row["mse"] for _, _, rows in panels for row in rows) or 1.0
    step = next(step for step in (0.005, 0.01, 0.02, 0.05, 0.1, 0.25, most / 4) if most <= 6 * step)
    ticks = np.arange(np.ceil(most / step) + 1) * step

    def x(mse: float) -> float:
        return LEFT + (RIGHT - LEFT) * mse / ticks[-1]

    title = "One net against ensembles: mean squared error (MSE) on endgames"
    note = (
        f"{comparison.test_positions:,} test positions from {comparison.test_games:,} games. "
        "Lower is better. Intervals are 95%, over games and seeds."
    )
    marks, y = [_bold(_text(10, 20, title), 17), _text(10, 43, note, colour=SOFT)], 40
    for heading, rival, rows in panels:
        y += ROW + 10
        marks += [_bold(_text(10, y, heading)), _text(RIGHT + 20, y, "MSE")]
        top, bottom = y + ROW / 2, y + ROW * (len(rows) + 0.5)
        for tick in ticks:
            marks.append(_line(x(tick), top, x(tick), bottom, FAINT))
            marks.append(_text(x(tick), bottom + 10, f"{tick:.3g}", "middle", SOFT))
        if rival:
            level = x(comparison.arms.filter(arm=rival)["mse"][0])
            marks.append(_line(level, top, level, bottom, GREY))
            marks.append(_text(RIGHT + 80, y, f"minus {rival}'s, paired"))
        for row in rows:
            y += ROW
            gap = comparison.difference(row["arm"], rival) if rival else None
            colour = VERDICT_COLOURS[gap["verdict"]] if gap else INK
            if row["mse_high"] is not None:
                marks.append(_line(x(row["mse_low"]), y, x(row["mse_high"]), y, colour, 2))
            dot = Markup('<circle cx="{:.1f}" cy="{}" r="4.5" fill="{}"/>')
            marks += [
                dot.format(x(row["mse"]), y, colour),
                _text(10, y, row["title"]),
                _text(LEFT - 10, y, row["arm"], "end", SOFT),
                _text(RIGHT + 20, y, f"{row['mse']:.4f}"),
            ]
            if gap:
                words = f"{gap['difference']:+.4f} ± {gap['high'] - gap['difference']:.4f}, "
                words += gap["verdict"] + (" (one seed)" if gap["one_seed"] else "")
                marks.append(_text(RIGHT + 80, y, words, colour=colour))
        y += ROW
    return str(_svg(WIDTH, y + ROW, title, 13, marks))


class Bar(NamedTuple):
    label: str
    length: float
    """From 0 to 1."""
    figure: str
    coloured: bool


def bars_svg(groups: Mapping[str, Sequence[Bar]]) -> Markup:
    """Bars under headings, legible on a phone. A heading with no bars is left out."""
    width, marks, y = 320, [], 10
    groups = {heading: bars for heading, bars in groups.items() if bars}
    for heading, bars in groups.items():
        marks.append(_bold(_text(0, y, heading), 15))
        y += 26
        for bar in bars:
            colour = PALETTE[0] if bar.coloured else GREY
            marks += [
                _text(0, y, bar.label),
                _text(width, y, bar.figure, "end"),
                _line(0, y + 16, width, y + 16, FAINT, 10),
                _line(0, y + 16, width * bar.length, y + 16, colour, 10),
            ]
            y += 38
        y += 12
    return _svg(width, y - 24, "; ".join(groups), 14, marks)
