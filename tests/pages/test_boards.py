from xml.etree import ElementTree

import chess
import numpy as np
import plotly.graph_objects as go

from chessworth.pages import boards
from chessworth.pages.html.page import Card, Claim, Provenance, Section, renderer, report_page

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
    (tmp_path / "all.html").write_text(
        "{{ ui.table([text], [[text]]) }}{{ ui.data({'name': text}) }}{{ ui.chart(figure, text) }}"
    )
    figure = go.Figure(go.Bar(x=[HOSTILE], y=[1]))
    body = renderer(str(tmp_path / "page.py"))("all.html", text=HOSTILE, figure=figure)
    claim, card = Claim(*[HOSTILE] * 3, "undecided"), Card(*[HOSTILE] * 4)
    sections = {"study": Section(HOSTILE, [HOSTILE], body, [claim], card)}
    html = report_page(sections, Provenance({HOSTILE: HOSTILE}, {HOSTILE: (1, "")}, HOSTILE))
    assert "<script>alert(" not in html
    assert html.count("&lt;script&gt;alert(") > 10
