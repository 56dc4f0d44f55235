"""The report's section on the `sweep` stage."""

from itertools import accumulate
from typing import Any

import plotly.graph_objects as go

from chessworth.pages.charts import PALETTE
from chessworth.pages.html.page import Section, renderer

render = renderer(__file__)

LISTED = 10


def _words(param: str) -> str:
    return param.removeprefix("options.").replace("_", " ")


def _history(trials: list[dict[str, Any]]) -> go.Figure:
    def points(chosen: list[dict[str, Any]]) -> dict[str, Any]:
        return {"x": [t["number"] for t in chosen], "y": [t["mse"] for t in chosen]}

    complete = points([trial for trial in trials if not trial["pruned"]])
    pruned = points([trial for trial in trials if trial["pruned"]])
    lowest = list(accumulate(complete["y"], min))
    best = {"x": [*complete["x"], trials[-1]["number"]], "y": [*lowest, lowest[-1]]}
    figure = go.Figure()
    figure.add_scatter(name="best so far", mode="lines", line_shape="hv", **best)
    figure.update_traces(line_color=PALETTE[1])
    figure.add_scatter(name="complete", mode="markers", marker_color=PALETTE[0], **complete)
    figure.add_scatter(name="pruned", mode="markers", marker_color="grey", **pruned)
    figure.update_traces(marker_symbol="x", selector={"name": "pruned"})
    figure.update_traces(marker_size=9)
    return figure.update_layout(xaxis_title="Trial", yaxis_title="Validation MSE")


def _importance(importances: dict[str, float]) -> go.Figure:
    names = sorted(importances, key=importances.__getitem__)
    shares = [importances[name] for name in names]
    bars = go.Bar(x=shares, y=list(map(_words, names)), orientation="h", marker_color=PALETTE[0])
    return go.Figure(bars).update_layout(xaxis_title="Importance", xaxis_tickformat=".0%")


def _finding(arm: str, tried: int, pruned: int, best: float, first: float | None) -> str:
    counted = f"{tried} trial{'s' * (tried > 1)} of the {arm} arm ({pruned} pruned)"
    text = f"The best of {counted} has a validation MSE of {best:.4f}"
    if first is None:
        return f"{text}."
    if best == first:
        return f"{text}. It is the first, with the settings in params.yaml."
    return (
        f"{text}, against {first:.4f} with the settings in params.yaml. The best of several tries "
        "is partly luck, so the gain on new games may be smaller."
    )


def sweep_section(
    arm: str,
    trials: list[dict[str, Any]],
    first_mse: float | None,
    random_trials: int,
    importances: dict[str, float],
) -> Section:
    """A trial has its `number`, `mse`, `epochs`, `params`, and whether it was `pruned`."""
    complete = sorted((t for t in trials if not t["pruned"]), key=lambda trial: trial["mse"])
    pruned = len(trials) - len(complete)
    names = list(dict.fromkeys(name for trial in trials for name in trial["params"]))
    rows = [
        [trial["number"], f"{trial['mse']:.4f}", trial["epochs"]]
        + [
            f"{value:.3g}" if isinstance(value, float) else value
            for value in (trial["params"].get(name, "default") for name in names)
        ]
        for trial in complete[:LISTED]
    ]
    html = render(
        "sweep.html",
        arm=arm,
        history=_history(trials),
        importance=_importance(importances) if importances else None,
        header=["Trial", "Validation MSE", "Epochs", *(_words(n).capitalize() for n in names)],
        rows=rows,
    )
    return Section(
        "Tuning an endgame net",
        [_finding(arm, len(trials), pruned, complete[0]["mse"], first_mse)],
        html,
        intro=render("sweep-intro.html", arm=arm, trials=len(trials), random=random_trials),
    )
