import chess
import pytest

from chessworth.pages.html.page import page, renderer

TEMPLATE = """
{% for name in ("upper", "lower") %}
<div id="{{ name }}">{{ ui.board(name) }}{{ ui.steps() }}<output>0</output></div>
<p style="height: 2000px">Text <select><option>a<option>b</select></p>
{% endfor %}
<div id="squares">{{ ui.board("squares") }}</div>
<script>
for (const root of document.querySelectorAll("#upper, #lower")) {
  const output = root.querySelector("output");
  const by = (plies) => () => (output.value = Number(output.value) + plies);
  stepper(root, { first: by(-100), back: by(-1), forward: by(1), last: by(100) });
  new Board(root.querySelector("svg")).draw({ pieces: "{{ fen }}", flipped: root.id === "lower" });
}
const squares = new Board(document.querySelector("#squares svg"), (at) => squares.draw({ chosen: at }));
squares.draw({ chosen: 0 });
</script>
"""  # noqa: E501
FEN = "r3k2r/1p6/8/3Pp3/8/2N5/8/R3K2B w - - 0 1"


@pytest.fixture
def opened(visit, tmp_path):
    (tmp_path / "body.html").write_text(TEMPLATE)
    body = renderer(str(tmp_path / "page.py"))("body.html", fen=FEN)
    (tmp_path / "boards.html").write_text(page("Boards", body))
    return visit(tmp_path / "boards.html")


@pytest.mark.slow
def test_pieces_stand_on_their_squares_either_way_up(opened):
    cells = opened.eval_on_selector_all("#upper [data-square]", "all => all.map(g => g.dataset)")
    drawn = {cell["square"]: cell["symbol"] for cell in cells if cell["symbol"] != "."}
    pieces = chess.Board(FEN).piece_map()
    assert drawn == {chess.square_name(square): str(piece) for square, piece in pieces.items()}
    assert opened.get_attribute("#upper [data-square=a1]", "transform") == "translate(0 315)"
    assert opened.get_attribute("#lower [data-square=a1]", "transform") == "translate(315 0)"


@pytest.mark.slow
def test_keys_go_to_the_board_in_sight_whatever_was_clicked(opened):
    def plies_after(key):
        opened.keyboard.press(key)
        return opened.locator("output").all_inner_texts()

    assert plies_after("ArrowRight") == ["1", "0"]
    opened.click("#upper [data-step=forward]")
    opened.click("h1")
    assert plies_after("ArrowRight") == ["3", "0"]
    opened.locator("select").first.focus()
    assert plies_after("ArrowLeft") == ["2", "0"]
    opened.locator("#lower").scroll_into_view_if_needed()
    assert plies_after("ArrowRight") == ["2", "1"]

    opened.click("#squares [data-square=e4]")
    opened.mouse.click(2, 2)
    assert plies_after("ArrowUp") == ["2", "1"]
    assert opened.get_attribute("[aria-pressed=true]", "data-square") == "e5"
