from xml.etree import ElementTree

import chess
import numpy as np
import plotly.graph_objects as go

from chessworth.pages import boards
from chessworth.pages.html.page import Claim, Section, page
from chessworth.pages.html.strings import chart, data_block, table

HOSTILE = '</script><script>alert("x")</script>'


def test_a_heatmap_is_laid_out_as_a_chessboard():
    values = np.linspace(-1, 1, 64)
    values[chess.B1] = np.nan
    svg = boards.heatmap_svg(values, HOSTILE, boards.Scale(-1, 1, "pawns"), greyed=[chess.C1])
    squares = {g.get("data-square"): g for g in ElementTree.fromstring(svg) if g.get("data-square")}

    def fills(name):
        return [rect.get("fill") for rect in squares[name].findall("{*}rect")]

    assert squares["a1"].get("transform") == f"translate({boards.LEFT} {boards.TOP + 7 * 48})"
    assert fills("a1") == [boards.DARK, boards.DIVERGING[0]]
    assert fills("b1") == [boards.LIGHT]
    assert fills("c1") == [boards.DARK, boards.GREY]
    assert fills("h8") == [boards.DARK, boards.DIVERGING[-1]]
    assert squares["h8"].findtext("{*}text") == "1.00"


def test_users_text_stays_text(tmp_path):
    body = table([HOSTILE], [[HOSTILE]]) + data_block({"name": HOSTILE})
    body += chart(go.Figure(go.Bar(x=[HOSTILE], y=[1])), HOSTILE)
    Section(HOSTILE, [HOSTILE], body, [Claim("a", "b", "c", "undecided")]).save(tmp_path / "s.json")
    html = page(HOSTILE, Section.load(tmp_path / "s.json").body)
    assert '<script>alert("x")' not in html
    assert "<table>" in html
