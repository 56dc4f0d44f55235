"""The page that `explain --out` writes."""

from pathlib import Path

from markupsafe import Markup

from chessworth.pages.html.page import renderer
from chessworth.pages.html.pictures import save_picture
from chessworth.studies.shapley.figures import common_scale, sides, values_board
from chessworth.studies.shapley.method.contrast import Contrast
from chessworth.studies.shapley.method.explanation import Explanation
from chessworth.studies.shapley.method.reasons import MoveReasons
from chessworth.studies.shapley.page import reasons
from chessworth.studies.shapley.page.findings import listings, summary
from chessworth.studies.shapley.page.waterfall import waterfall

render = renderer(__file__)


def _values(result: Explanation | Contrast) -> Markup:
    apart = []
    if isinstance(result, Contrast):
        both = result.first, result.second
        apart = [
            values_board(explanation, name, common_scale(*both))
            for explanation, name in zip(both, sides(result), strict=True)
        ]
    return render(
        "values.html",
        fen=result.first.fen if isinstance(result, Contrast) else result.fen,
        summary=summary(result),
        board=values_board(result),
        waterfall=waterfall(result),
        apart=apart,
        listings=listings(result),
    )


def draw(result: Explanation | Contrast | MoveReasons, path: Path) -> None:
    """Write a page, or the main boards alone if the path ends in .svg."""
    title, body, boards = "What each piece is worth", Markup(), []
    if isinstance(result, Explanation | Contrast):
        body, boards = _values(result), [values_board(result)]
    if isinstance(result, MoveReasons):
        title = f"{result.move}, explained"
        body = render("move.html", found=result, reasons=reasons, values=body)
        boards.insert(0, reasons.reasons_board(result))
    elif isinstance(result, Contrast):
        title = "Two evaluators, piece by piece"
    save_picture(path, title, body, boards)
