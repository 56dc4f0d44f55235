"""The endgame study's section of the report."""

from typing import Any

import chess
import polars as pl

from chessworth.pages.boards import board_svg
from chessworth.pages.html.page import Section, renderer
from chessworth.studies.endgames.method.comparison import ArmComparison
from chessworth.studies.endgames.method.distributions import Distributions
from chessworth.studies.endgames.method.gates import Gate
from chessworth.studies.endgames.method.standing import NetsInContext
from chessworth.studies.endgames.page import charts, tables
from chessworth.studies.endgames.page.card import endgames_card
from chessworth.studies.endgames.page.findings import claims, findings, gate_sentence
from chessworth.studies.endgames.settings import SMALL

render = renderer(__file__)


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
    standing: NetsInContext,
    gates: dict[str, Gate],
) -> Section:
    small = pl.col("arm").str.ends_with(SMALL)
    rival = pl.col("arm").replace({arm: comparison.rival(arm) for arm in comparison.arms["arm"]})
    html = render(
        "endgames.html",
        comparison=comparison,
        spread=spread,
        standing=standing,
        gates=gates,
        gate_sentence=gate_sentence,
        charts=charts,
        tables=tables,
        differences=comparison.differences.filter(~small, pl.col("against") == rival),
        has_siblings=comparison.arms.select(small.any()).item(),
        has_curves=comparison.curve["arm"].is_duplicated().any(),
        mistakes=[_mistake(row) for row in standing.mistakes.to_dicts()],
    )
    return Section(
        "Endgames",
        list(findings(comparison, spread, standing)),
        html,
        list(claims(comparison, spread)),
        card=endgames_card(comparison, standing),
        intro=render("intro.html", comparison=comparison),
    )
