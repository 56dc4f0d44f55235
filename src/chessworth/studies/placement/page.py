"""A placement as sentences, a table and a board, the same in a terminal and on a page."""

import itertools

import chess
from markupsafe import Markup

from chessworth.pages.boards import GREY, Cell, Scale, board_svg
from chessworth.pages.html.page import listed, renderer
from chessworth.studies.placement.method import LEAST_GAIN, TIE, Placement, SquareGain, ties

LEGEND = (
    "Each number is the gain in pawns with the piece on that square and the rest unchanged. It "
    "leaves out any threat that the opponent would have a move to meet. × marks a square where the "
    "piece would simply be taken, and brackets one that it cannot reach."
)
ROUTE_LEGEND = (
    f"Gains within {TIE} pawns are a tie, and the nearer square is listed first. A route takes "
    "nothing, and supposes that all other pieces stand still. Check it against the opponent's "
    "threats before you play it."
)
LISTED = 8
DECISIVE = 10.0
_ARROW = "#1b7837"

render = renderer(__file__)


def _kind(found: Placement) -> str:
    return chess.piece_name(chess.Piece.from_symbol(found.piece).piece_type)


def _owner(found: Placement) -> str:
    return "White" if found.piece.isupper() else "Black"


def title(found: Placement) -> str:
    return f"Where {_owner(found)}'s {_kind(found)} on {found.square} belongs"


def _way(found: Placement, to: SquareGain) -> list[str]:
    """The squares to go by, from its own: the safe way if there is one."""
    return [found.square, *(to.safe_route or to.route or ())]


def _directions(found: Placement, to: SquareGain) -> str:
    way = "-".join(_way(found, to))
    if to.safe_route is None:
        return f"{way} (it can be taken on the way)"
    return way if to.safe_route == to.route else f"{way} (the shorter way is unsafe)"


def _no_advice(found: Placement) -> list[str]:
    advice = [f"No square that the {_kind(found)} can safely reach gains {LEAST_GAIN} pawns."]
    out_of_reach = next((p for p in found.squares if p.gain >= LEAST_GAIN and not p.taken), None)
    if out_of_reach:
        way = "no safe way" if out_of_reach.route else "no way"
        advice.append(
            f"It would gain {out_of_reach.gain:.1f} on {out_of_reach.square}, but has {way} there."
        )
    if out_of_reach and _kind(found) not in ("pawn", "king"):
        advice.append(f"`chessworth influence FEN --square {found.square}` names what blocks it.")
    return advice


def _advice(found: Placement) -> list[str]:
    if not found.best:
        return _no_advice(found)
    ranked = [place for group in ties(found.squares) for place in group]
    best = ranked[0]
    advice = [
        f"The {_kind(found)}'s best square is {best.square}, where it gains {best.gain:.1f} pawns. "
        f"The route is {_directions(found, best)}."
    ]
    if found.tied:
        verb = "is" if len(found.tied) == 1 else "are"
        advice.append(f"It ties with {listed(found.tied)}, which {verb} no nearer.")
    near = next((p for p in ranked if p.moves == 1 and p.gain >= LEAST_GAIN), best)
    if near is not best and best.moves != 1:
        advice.append(f"The best one move away is {near.square}, which gains {near.gain:.1f}.")
    return advice


def summary(found: Placement) -> list[str]:
    """The advice first."""
    sentences = _advice(found)
    if any(place.taken for place in found.squares if place.moves == 0):
        sentences.append(f"On {found.square} it can simply be taken.")
    if found.pinned:
        sentences.append(
            "It is pinned to its king and must be freed first; the gains count the check that "
            "leaving would allow."
        )
    standing = f"{_owner(found)} stands at {found.advantage:+z.1f} pawns, by {found.evaluator}"
    if found.value is not None:
        standing += f", and the {_kind(found)} on {found.square} is worth {found.value:z.1f}"
    sentences.append(f"{standing}.")
    if abs(found.advantage) >= DECISIVE:
        sentences.append("The game is decided, so the gains say little.")
    return sentences


def table(found: Placement) -> tuple[list[str], list[list[str]]]:
    """The best of the safe squares in reach. Those with no safe route come last."""
    ranked = [place for group in ties(found.squares) for place in group]
    ranked += [p for p in found.squares if p.route and not p.safe_route and not p.taken]
    rows = []
    for place in ranked[:LISTED]:
        moves = len(_way(found, place)) - 1
        rows.append([place.square, f"{place.gain:+z.2f}", str(moves), _directions(found, place)])
    return ["Square", "Gain", "Moves", "Route"], rows


def _mark(place: SquareGain) -> str:
    gain = f"{place.gain:+z.1f}"
    return "×" if place.taken else f"({gain})" if place.moves is None else gain


def text_board(found: Placement) -> list[str]:
    """Lines for a terminal, with the piece itself in square brackets."""
    marks = {chess.square_name(at): str(p) for at, p in chess.Board(found.fen).piece_map().items()}
    marks |= {place.square: _mark(place) for place in found.squares}
    marks[found.square] = f"[{found.piece}]"
    rows = [
        [rank, *(marks.get(file + rank, ".") for file in chess.FILE_NAMES)]
        for rank in reversed(chess.RANK_NAMES)
    ]
    return [
        (head + "".join(f"{cell:^8}" for cell in cells)).rstrip()
        for head, *cells in (*rows, [" ", *chess.FILE_NAMES])
    ]


def _cell(found: Placement, place: SquareGain, scale: Scale) -> Cell:
    if place.square == found.square:
        return Cell(hover=f"{place.square}: where it stands", marked=True)
    way = _directions(found, place) if place.moves else "out of reach"
    hover = f"{place.square}: {place.gain:+z.2f} pawns; {way}{'; it would be taken' * place.taken}"
    fill = GREY if place.taken else scale.colour(place.gain)
    return Cell(fill, _mark(place), hover, marked=place.square in found.best, faint=place.taken)


def gain_board(found: Placement) -> Markup:
    """The gains, with the best squares outlined and arrows along the route to the first."""
    # A mate on one square must not bleach all the others.
    top = max(place.gain for place in found.squares if not place.taken or place.moves == 0)
    limit = round(min(max(top, 1), 3), 1)
    scale = Scale(-limit, limit, "pawns gained · × taken · ( ) out of reach")
    cells = {chess.parse_square(p.square): _cell(found, p, scale) for p in found.squares}
    ways = [_way(found, place) for place in found.squares if place.square in found.best[:1]]
    arrows = [
        (start, end, _ARROW)
        for way in ways
        for start, end in itertools.pairwise(map(chess.parse_square, way))
    ]
    return board_svg(cells, title(found), board=chess.Board(found.fen), scale=scale, arrows=arrows)


def body(found: Placement) -> Markup:
    header, rows = table(found)
    return render(
        "placement.html",
        fen=found.fen,
        summary=summary(found),
        board=gain_board(found),
        header=header,
        rows=rows,
        legend=LEGEND,
        route_legend=ROUTE_LEGEND,
    )
