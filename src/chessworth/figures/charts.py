"""Plotly charts in one style, as fragments for `figures.page.page`."""

import plotly.graph_objects as go
from markupsafe import Markup

from chessworth.figures.page import data_block

PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#555555")
"""Okabe and Ito's colours, which stay distinct with colour blindness."""

_AXIS = {"automargin": True, "gridcolor": "#e6e9ed", "zerolinecolor": "#9aa3ad"}
_STYLE = go.layout.Template(
    layout={
        "colorway": PALETTE,
        "font": {"family": "system-ui, sans-serif", "size": 13, "color": "#1d232a"},
        "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "dragmode": False,  # a finger on a chart should scroll the page
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
)


def chart(figure: go.Figure, caption: str, height: int = 360) -> Markup:
    """A chart with its caption, which takes the place of a title.

    Plotly reads a few HTML tags in labels, so pass users' text in them through `html.escape`.
    """
    figure.update_layout(template=_STYLE, height=height)
    return Markup(
        '<figure><div class="chart" role="img" aria-label="{0}" style="height:{1}px"></div>{2}'
        "<figcaption>{0}</figcaption></figure>"
    ).format(caption, height, data_block(figure.to_json()))
