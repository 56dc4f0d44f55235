"""The paper's maxims as comparisons between squares, each measured under both methods."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from chessworth.board.position import KNIGHTS, PAWNS, SQUARE_NAMES
from chessworth.learning.intervals import Interval
from chessworth.studies.squares.method.adjusted import coefficients, square_model
from chessworth.studies.squares.method.estimate import Estimate, game_means
from chessworth.studies.squares.method.sample import COLOURS, PLACEMENTS, Floats, Matrix, Sample
from chessworth.studies.squares.settings import Squares

FILES, RANKS = "abcdefgh", "12345678"
KEY_PAWN_SQUARES = {"white": ("e4", "h4", "c5", "h6"), "black": ("f5", "d5", "c4", "d3", "f3")}


def _at(files: str, ranks: str) -> frozenset[int]:
    return frozenset(SQUARE_NAMES.index(file + rank) for file in files for rank in ranks)


class Maxim(NamedTuple):
    claim: str
    measure: str
    piece: int
    pairs: list[tuple[frozenset[int], frozenset[int]]]
    """Squares that should be better, and squares that should be worse, as the owner sees them.

    The effect is the mean over the pairs. Pairing by rank keeps a pawn's advance out of it.
    """
    colours: tuple[str, ...] = COLOURS
    detail: bool = False
    """A part of the maxim before it."""


def _key_pawns(colour: str) -> list[Maxim]:
    names, flip = KEY_PAWN_SQUARES[colour], 56 * (colour == "black")
    keys = frozenset(SQUARE_NAMES.index(name) ^ flip for name in names)
    squares = [SQUARE_NAMES.index(name) ^ flip for name in names]
    pairs = [(frozenset({square}), _at(FILES, RANKS[square // 8]) - keys) for square in squares]
    owner = colour.capitalize()
    whole = f"{owner}'s key pawn squares are {', '.join(names[:-1])} and {names[-1]}"
    return [
        Maxim(whole, "each against the rest of its rank", PAWNS, pairs, (colour,)),
        *(
            Maxim(f"{owner}'s pawn on {name}", "against its rank", PAWNS, [pair], (colour,), True)
            for name, pair in zip(names, pairs, strict=True)
        ),
    ]


_CORNERS, _F5 = _at("ah", "1"), _at("f", "5")
MAXIMS = (
    Maxim(
        "Knights are worst on a1 and h1",
        "the other squares against those two",
        KNIGHTS,
        [(_at(FILES, RANKS) - _CORNERS, _CORNERS)],
    ),
    Maxim(
        "Even the rest of the first rank is better",
        "b1 to g1 against a1 and h1",
        KNIGHTS,
        [(_at("bcdefg", "1"), _CORNERS)],
        detail=True,
    ),
    Maxim(
        "Knights gain as they advance",
        "the opponent's half against their own",
        KNIGHTS,
        [(_at(FILES, "5678"), _at(FILES, "1234"))],
    ),
    Maxim(
        "A knight on f5 is an asset",
        "White's on f5 against the other squares",
        KNIGHTS,
        [(_F5, _at(FILES, RANKS) - _F5)],
        ("white",),
    ),
    Maxim(
        "Pawns gain past the fourth rank",
        "the fifth to seventh ranks against the second to fourth",
        PAWNS,
        [(_at(FILES, "567"), _at(FILES, "234"))],
    ),
    Maxim(
        "Rook pawns are good on the fifth rank",
        "a5 and h5 against the same files further back",
        PAWNS,
        [(_at("ah", "5"), _at("ah", "234"))],
    ),
    Maxim(
        "Edge pawns are weaker than central ones",
        "the d- and e-files against the a- and h-files, rank by rank",
        PAWNS,
        [(_at("de", rank), _at("ah", rank)) for rank in "234567"],
    ),
    Maxim(
        "Advanced kingside pawns beat queenside ones",
        "the g- and h-files against the a- and b-files, from the fifth rank on",
        PAWNS,
        [(_at("gh", rank), _at("ab", rank)) for rank in "567"],
    ),
    *_key_pawns("white"),
    *_key_pawns("black"),
    Maxim(
        "A pawn on the sixth rank is strong",
        "the sixth rank against the fifth",
        PAWNS,
        [(_at(FILES, "6"), _at(FILES, "5"))],
    ),
)
SUPPORT = Maxim(
    "A sixth-rank pawn is stronger when supported",
    "defended by a pawn against not defended by one",
    PAWNS,
    [],
)


class Finding(NamedTuple):
    maxim: Maxim
    effects: dict[str, Interval | None]
    """By method. Positive agrees with the maxim; None where there are too few games."""


def contrast(maxim: Maxim, table: Estimate, min_games: int) -> Interval | None:
    """A maxim's effect in a table. Squares count equally, and those with too few games do not."""
    rows = []
    for colour in maxim.colours:
        start = COLOURS.index(colour) * PLACEMENTS + 64 * maxim.piece
        for pair in maxim.pairs:
            sides = np.zeros((2, 2 * PLACEMENTS))
            for side, squares in zip(sides, pair, strict=True):
                side[[start + square for square in squares]] = 1
            sides *= table.games >= min_games
            if sides.any(axis=1).all():
                rows.append(sides[0] / sides[0].sum() - sides[1] / sides[1].sum())
    return table.effect(np.mean(rows, axis=0)) if rows else None


def sixth_rank_pawns(placements: Matrix) -> Floats:
    """Shape (n, 2): how many of one side's sixth-rank pawns a pawn defends, and how many not."""
    fifth, sixth = np.hsplit(placements[:, 32:48].toarray(), 2)
    wide = np.pad(fifth, ((0, 0), (1, 1)))
    supported = (sixth * np.maximum(wide[:, :-2], wide[:, 2:])).sum(axis=1)
    return np.column_stack([supported, sixth.sum(axis=1) - supported])


def _supported_lead(rows: Sample) -> Floats:
    white, black = map(sixth_rank_pawns, rows.own())
    return (white - black)[:, 0]


def support(sample: Sample, method: str, settings: Squares) -> Interval | None:
    """What support adds to a sixth-rank pawn. It involves two squares, so no table holds it."""
    rows = sample.rows_of(method)
    counts = sums = sparse.csr_array((rows.groups, 2))
    for _, chunk in rows.chunks():
        white, black = map(sixth_rank_pawns, chunk.own())
        counts = counts + chunk.by_game(sparse.csr_array(white + black))
        sums = sums + chunk.by_game(sparse.csr_array((white - black) * chunk.pawns[:, None]))
    means = game_means(counts, sums)
    if means.games.min() < settings.min_games:
        return None
    if method == "paper":
        return means.effect(np.array([1.0, -1.0]))
    model = square_model(rows, settings.adjusted.shrinkage, extra=_supported_lead)
    fitted, covariance = coefficients(model, rows, settings.seed)
    last = slice(model.free - 1, model.free)
    term = Estimate(
        fitted[last], covariance[last, last], means.freedom[:1], means.games[:1], means.count[:1]
    )
    return term.effect(np.ones(1))


def check_maxims(sample: Sample, tables: dict[str, Estimate], settings: Squares) -> list[Finding]:
    """Test every maxim on `tables`, which hold each method's values for the whole of `sample`."""
    findings = [
        Finding(
            maxim, {m: contrast(maxim, table, settings.min_games) for m, table in tables.items()}
        )
        for maxim in MAXIMS
    ]
    return [*findings, Finding(SUPPORT, {m: support(sample, m, settings) for m in tables})]
