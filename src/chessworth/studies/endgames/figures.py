"""The comparison of the endgame arms as a static SVG, for MLflow and the docs."""

import numpy as np
from markupsafe import Markup

from chessworth.pages.charts import PALETTE
from chessworth.pages.html.strings import join
from chessworth.studies.endgames.method.comparison import ArmComparison
from chessworth.studies.endgames.settings import SMALL

WIDTH, ROW = 760, 24
LEFT, RIGHT = 130, 430
"""The ends of the axis."""
VERDICT_COLOURS = {"better": PALETTE[0], "worse": PALETTE[5], "undecided": PALETTE[6]}


def _text(x: float, y: float, words: str, anchor: str = "start", colour: str = "#1d232a") -> Markup:
    template = Markup('<text x="{:.0f}" y="{:.0f}" text-anchor="{}" fill="{}">{}</text>')
    return template.format(x, y + 4, anchor, colour, words)


def _line(x1: float, y1: float, x2: float, y2: float, colour: str, width: float = 1) -> Markup:
    template = Markup('<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}" stroke="{}" stroke-width="{}"/>')
    return template.format(x1, y1, x2, y2, colour, width)


def comparison_svg(comparison: ArmComparison) -> str:
    """Each arm's MSE with its interval, and its paired difference from the baseline."""
    arms = comparison.arms.fill_nan(None)
    most = float(np.nanmax(arms.select("mse", "mse_high").to_numpy())) or 1.0
    step = next(step for step in (0.005, 0.01, 0.02, 0.05, 0.1, 0.25, most / 4) if most <= 6 * step)
    ticks = np.arange(np.ceil(most / step) + 1) * step

    def x(mse: float) -> float:
        return LEFT + (RIGHT - LEFT) * mse / ticks[-1]

    marks, y = [], 40
    for suffix, title in (("", "All the training games"), (SMALL, "A quarter of them")):
        rows = [row for row in arms.to_dicts() if row["arm"].endswith(SMALL) == bool(suffix)]
        baseline = comparison.baseline + suffix
        y += ROW + 10
        marks += [
            Markup('<g font-weight="600">{}</g>').format(_text(10, y, title)),
            _text(RIGHT + 20, y, "MSE"),
            _text(RIGHT + 80, y, f"minus {baseline}'s, paired"),
        ]
        top, bottom = y + ROW / 2, y + ROW * (len(rows) + 0.5)
        for tick in ticks:
            marks.append(_line(x(tick), top, x(tick), bottom, "#e6e9ed"))
            marks.append(_text(x(tick), bottom + 10, f"{tick:.3g}", "middle", "#59636e"))
        level = x(arms.filter(arm=baseline)["mse"][0])
        marks.append(_line(level, top, level, bottom, "#9aa3ad"))
        for row in rows:
            y += ROW
            gap = comparison.difference(row["arm"], baseline)
            colour = VERDICT_COLOURS[gap["verdict"]] if gap else "#1d232a"
            if row["mse_high"] is not None:
                marks.append(_line(x(row["mse_low"]), y, x(row["mse_high"]), y, colour, 2))
            dot = Markup('<circle cx="{:.1f}" cy="{}" r="4.5" fill="{}"/>')
            marks += [
                dot.format(x(row["mse"]), y, colour),
                _text(LEFT - 10, y, row["arm"], "end"),
                _text(RIGHT + 20, y, f"{row['mse']:.4f}"),
            ]
            if gap:
                words = "{difference:+.4f} ± {margin:.4f}, {verdict}"
                margin = gap["high"] - gap["difference"]
                marks.append(
                    _text(RIGHT + 80, y, words.format(**gap, margin=margin), colour=colour)
                )
        y += ROW
    note = (
        f"{comparison.test_positions:,} test positions from {comparison.test_games:,} games. "
        "Lower is better. Intervals are 95%, over games and seeds."
    )
    return Markup(
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" width="{0}" height="{1}" '
        'font-family="system-ui, sans-serif" font-size="13" role="img"><title>{2}</title>'
        '<rect width="100%" height="100%" fill="#fff"/>'
        '<g font-size="17" font-weight="600">{3}</g>\n{4}\n{5}</svg>\n'
    ).format(
        WIDTH,
        y + ROW,
        heading := "One net against ensembles: mean squared error on endgames",
        _text(10, 20, heading),
        _text(10, 43, note, colour="#59636e"),
        join(marks),
    )
