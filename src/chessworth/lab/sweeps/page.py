"""A sweep's history, param importances and parallel coordinates."""

import optuna
import plotly.graph_objects as go
from optuna import visualization
from optuna.trial import TrialState

from chessworth.pages.charts import PALETTE
from chessworth.pages.html.page import Section
from chessworth.pages.html.strings import chart, join, side_by_side, table

OBJECTIVE = "Validation MSE"


def _coordinates(study: optuna.Study) -> go.Figure:
    figure = visualization.plot_parallel_coordinate(study, target_name=OBJECTIVE)
    # Optuna's colours fade the worst trials to white.
    figure.update_traces(marker_showscale=False, line_color=PALETTE[0])
    for best in sorted(figure.select_traces({"mode": "lines"}), key=lambda line: line.y[0])[:1]:
        best.update(line_color=PALETTE[1], line_width=3, opacity=1)
    return figure.update_layout(title=None, xaxis_ticklabeloverflow="allow", margin_l=50)


def sweep_section(study: optuna.Study, arm: str, first_value: float | None) -> Section:
    """Needs one complete trial. `first_value` is the MSE of the params that it started from."""
    complete = study.get_trials(states=[TrialState.COMPLETE])
    pruned = study.get_trials(states=[TrialState.PRUNED])
    finding = (
        f"The best of {len(complete) + len(pruned)} trials of the {arm} arm ({len(pruned)} pruned) "
        f"has a validation MSE of {study.best_value:.4f}"
    )
    if first_value is not None:
        gain = 1 - study.best_value / first_value
        finding += f", {gain:.1%} below its current params" if gain else ", with its current params"

    plots = {
        "Complete trials, and the best so far.": visualization.plot_optimization_history(
            study, target_name=OBJECTIVE
        )
    }
    if len({trial.value for trial in complete}) > 1:
        importance = visualization.plot_param_importances(study, target_name=OBJECTIVE)
        caption = "How much each param matters. With few trials this is a rough guide."
        plots[caption] = importance.update_traces(marker_color=PALETTE[0], textposition="auto")
    charts = [chart(plot.update_layout(title=None), caption) for caption, plot in plots.items()]

    names = list(study.best_trial.user_attrs["values"])
    rows = [
        [
            trial.number,
            f"{trial.value:.5f}",
            *(f"{trial.user_attrs['values'][n]:.4g}" for n in names),
        ]
        for trial in sorted(complete, key=lambda trial: trial.value or 0)[:10]
    ]
    html = join(
        [
            side_by_side(charts),
            chart(_coordinates(study), "A line for each complete trial; the best is orange."),
            table(["Best trials", OBJECTIVE, *names], rows),
        ]
    )
    return Section("Sweep", [finding + "."], html)
