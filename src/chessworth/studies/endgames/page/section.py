"""The endgame study's section of the report, and its charts."""

from typing import Any

import chess
import plotly.graph_objects as go
import polars as pl

from chessworth.pages.boards import board_svg
from chessworth.pages.charts import PALETTE
from chessworth.pages.html.page import Section, renderer
from chessworth.studies.endgames.figures import GREY, VERDICT_COLOURS, plies_ahead
from chessworth.studies.endgames.method.comparison import ArmComparison
from chessworth.studies.endgames.method.distributions import PEOPLE, RANDOM, Distributions
from chessworth.studies.endgames.method.gates import Gate
from chessworth.studies.endgames.method.standing import BestNetResults
from chessworth.studies.endgames.page import tables
from chessworth.studies.endgames.page.findings import card, claims, findings, gate_sentence
from chessworth.studies.endgames.settings import SMALL, TUNED

render = renderer(__file__)


def _differences_chart(rows: pl.DataFrame) -> go.Figure:
    """Rows of `comparison.differences`, each a dot with its interval."""
    figure = go.Figure()
    label = pl.when("one_seed").then(pl.col("arm") + " (one seed)").otherwise("arm")
    rows = rows.with_columns(label=label)
    for verdict, colour in VERDICT_COLOURS.items():
        part = rows.filter(verdict=verdict)
        bars: dict[str, Any] = {
            "array": (part["high"] - part["difference"]).to_list(),
            "arrayminus": (part["difference"] - part["low"]).to_list(),
        }
        figure.add_scatter(
            x=part["difference"].to_list(),
            y=part["label"].to_list(),
            error_x=bars | {"color": colour, "width": 0},
            mode="markers",
            marker={"color": colour, "size": 9},
            name=verdict,
            showlegend=True,
        )
    figure.update_yaxes(categoryarray=rows["label"].to_list(), autorange="reversed")
    return figure.update_xaxes(title="Difference in MSE", rangemode="tozero")


def _curve_chart(comparison: ArmComparison) -> go.Figure:
    figure, curves = go.Figure(), comparison.curve.filter(pl.len().over("arm") > 1)
    for (arm,), rows in curves.group_by("arm", maintain_order=True):
        x, y = rows["train_positions"].to_list(), rows["mse"].to_list()
        figure.add_scatter(x=x, y=y, name=arm, mode="lines+markers", showlegend=True)
    ticks = curves.unique("share", keep="first")["train_positions"].sort().to_list()
    figure.update_xaxes(title="training positions", type="log", tickvals=ticks, tickformat=".2s")
    return figure.update_yaxes(title="test MSE", rangemode="tozero")


def _endings_chart(standing: BestNetResults) -> go.Figure:
    rows, plies = standing.by_ending, standing.by_depth["plies"][-1]
    series = {
        "material": ("material alone", GREY, "x"),
        "net": (standing.arm, PALETTE[0], "circle"),
        **({"ahead": (plies_ahead(plies), PALETTE[2], "diamond")} if plies else {}),
        "engine": ("engine", PALETTE[1], "square"),
    }
    figure = go.Figure()
    endings = [f"{name} ({count:,})" for name, count in rows.select("ending", "positions").rows()]
    for column, (name, colour, symbol) in series.items():
        marker = {"color": colour, "symbol": symbol, "size": 9}
        figure.add_scatter(
            x=rows[column].to_list(), y=endings, name=name, mode="markers", marker=marker
        )
    figure.update_yaxes(autorange="reversed")
    return figure.update_xaxes(title="called wrongly", tickformat=".0%", rangemode="tozero")


def _histogram(spread: Distributions, measure: str) -> go.Figure:
    figure = go.Figure()
    for source in (PEOPLE, RANDOM):
        rows = spread.histograms.filter(measure=measure, source=source)
        figure.add_bar(x=rows["value"].to_list(), y=rows["share"].to_list(), name=source)
    return figure.update_layout(bargap=0.1, yaxis_tickformat=".0%")


def _mistake(row: dict[str, Any]) -> dict[str, Any]:
    """With its board, and each score as the result that it is nearest to."""
    board = chess.Board(row["fen"])
    mover, other = ("White", "Black") if board.turn else ("Black", "White")
    results = (f"a win for {other}", "a draw", f"a win for {mover}")
    calls = {key: results[round(2 * row[key])] for key in ("truth", "net", "ahead", "engine")}
    return row | calls | {"board": board_svg({}, f"{row['ending']}, {mover} to move", board=board)}


def endgames_section(
    comparison: ArmComparison,
    spread: Distributions,
    standing: BestNetResults,
    gates: dict[str, Gate],
) -> Section:
    arms = comparison.arms["arm"].to_list()
    rival = pl.col("arm").replace({arm: comparison.rival(arm) for arm in arms})
    differences = comparison.differences.filter(
        ~pl.col("arm").str.ends_with(SMALL), pl.col("against") == rival
    )
    has_curves = comparison.curve["arm"].is_duplicated().any()
    html = render(
        "endgames.html",
        comparison=comparison,
        spread=spread,
        standing=standing,
        gates=gates,
        gate_sentence=gate_sentence,
        tables=tables,
        has_small_arms=any(arm.endswith(SMALL) for arm in arms),
        tuned_baseline=comparison.baseline + TUNED if comparison.baseline + TUNED in arms else None,
        differences=differences,
        differences_chart=_differences_chart(differences),
        curve_chart=_curve_chart(comparison) if has_curves else None,
        endings_chart=_endings_chart(standing),
        histograms={name: _histogram(spread, key) for key, name in tables.MEASURE_NAMES.items()},
        mistakes=[_mistake(row) for row in standing.mistakes.to_dicts()],
    )
    return Section(
        "Endgames",
        list(findings(comparison, spread, standing)),
        html,
        list(claims(comparison, spread)),
        card=card(comparison, standing),
        intro=render("intro.html", comparison=comparison),
    )
