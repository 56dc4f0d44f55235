"""Plotly charts in one style, for pages and for MLflow."""

import json
from typing import Any

PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#555555")
"""Okabe and Ito's colours, which stay distinct with colour blindness."""

_AXIS = {"automargin": True, "gridcolor": "#e6e9ed", "zerolinecolor": "#9aa3ad"}
_STYLE = {
    "layout": {
        "colorway": PALETTE,
        "font": {"family": "system-ui, sans-serif", "size": 13, "color": "#1d232a"},
        "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "dragmode": False,  # a finger on a chart should scroll the page
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}


def chart_json(figure: Any, height: int) -> dict[str, Any]:
    """A Plotly figure in that style, as plain values."""
    figure.layout.template = _STYLE  # update_layout would merge it into Plotly's own
    return json.loads(figure.update_layout(height=height).to_json())
