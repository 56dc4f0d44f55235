"""How near one net comes to the tablebase: by depth of search and by ending, and where it fails."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.board.notation import to_fens
from chessworth.board.position import Positions, from_frame, material_names, white_to_move
from chessworth.evaluators.lookahead import Lookahead
from chessworth.evaluators.protocol import Evaluator
from chessworth.learning.intervals import paired_interval, verdict
from chessworth.studies.endgames.method.baselines import called_rightly
from chessworth.studies.endgames.method.comparison import common_endings, summarise

MISTAKES = 3


@dataclass(frozen=True)
class BestNetResults:
    arm: str
    """The arm whose saved model this is about."""
    baselines: pl.DataFrame
    """baseline (material or engine), title, and the keys of `comparison.summarise`."""
    by_depth: pl.DataFrame
    """plies, the keys of `summarise`, and the difference in MSE from no search, with its low,
    high and verdict."""
    by_ending: pl.DataFrame
    """ending, positions, and the shares called wrongly by: material, net, ahead (the net at the
    greatest depth) and engine."""
    mistakes: pl.DataFrame
    """fen, ending, and the mover's score by: truth, net, ahead and engine."""


def searched(model: Evaluator, positions: Positions, plies: int) -> NDArray[np.float64]:
    """The mover's scores. At no plies they are the model's own, as in the table of the arms."""
    scores = (Lookahead(model, plies) if plies else model).evaluate(positions).score
    return np.where(white_to_move(positions), scores, 1 - scores)


def _by_depth(depths: list[NDArray[np.float64]], test: pl.DataFrame) -> Iterator[dict[str, Any]]:
    truth, groups = test["score"].to_numpy(), test["group"].to_numpy()
    for plies, scores in enumerate(depths):
        errors = (scores - truth) ** 2
        change = paired_interval(errors, (depths[0] - truth) ** 2, groups)
        yield {
            "plies": plies,
            **summarise(errors, called_rightly(scores, truth), groups),
            **dict(zip(("difference", "low", "high"), change, strict=True)),
            "verdict": verdict(change),
        }


def _mistakes(scores: Mapping[str, NDArray[np.float64]], test: pl.DataFrame) -> pl.DataFrame:
    """The net's worst call in each of the endings where it is most often wrong."""
    positions, truth = from_frame(test), test["score"].to_numpy()
    rows = pl.DataFrame(
        {"fen": to_fens(positions), "ending": material_names(positions), "truth": truth, **scores}
    )
    return (
        rows.filter(~called_rightly(scores["net"], truth))
        .sort(pl.len().over("ending"), (pl.col("net") - pl.col("truth")).abs(), descending=True)
        .unique("ending", keep="first", maintain_order=True)
        .head(MISTAKES)
        .drop("material")
    )


def standing(
    arm: str,
    depths: list[NDArray[np.float64]],
    baselines: Mapping[str, NDArray[np.float64]],
    engine: str,
    test: pl.DataFrame,
) -> BestNetResults:
    """From the mover's scores for `test`: the net's at 0 plies and on, and the two baselines'."""
    truth, groups = test["score"].to_numpy(), test["group"].to_numpy()
    titles = {"material": "Mean result for the material", "engine": engine}
    scores = {**baselines, "net": depths[0], "ahead": depths[-1]}
    wrong = {name: ~called_rightly(each, truth) for name, each in scores.items()}
    return BestNetResults(
        arm=arm,
        baselines=pl.DataFrame(
            {"baseline": name, "title": titles[name]}
            | summarise((each - truth) ** 2, ~wrong[name], groups)
            for name, each in baselines.items()
        ),
        by_depth=pl.DataFrame(list(_by_depth(depths, test))),
        by_ending=pl.DataFrame(
            {"ending": ending, "positions": int(rows.sum())}
            | {name: float(each[rows].mean()) for name, each in wrong.items()}
            for ending, rows in common_endings(test).items()
        ),
        mistakes=_mistakes(scores, test),
    )
