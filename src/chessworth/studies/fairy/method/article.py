"""Published figures to compare with. Nothing is fitted to them."""

FEN = "r1bq1rk1/2p1bppp/p2p1n2/np2p3/4P3/1BP2N1P/PP1P1PP1/RNBQR1K1 b - - 0 1"
"""The article's position, a closed Ruy Lopez with nothing captured."""

DIVISOR = 37

TOTALS = {
    "queen": 344,
    "rook": 179,
    "bishop": 113,
    "knight": 121,
    "pawn": 42,
    "archbishop": 333,
    "pao": 153,
    "marshall": 287,
    "ferz": 59,
    "lance": 18,
}
"""Neoliminal, "A method for calculating the relative value of fairy pieces in chess variants"."""

ENGINE_VALUES = {"archbishop": 8.2, "marshall": 8.6, "pao": 3.0, "ferz": 1.6, "lance": 1.5}
"""Fairy-Stockfish's middlegame values, scaled so that its queen is 9.5."""

MULLER_VALUES = {"archbishop": 8.75, "marshall": 9.1, "commoner": 3.05, "ferz": 1.5, "wazir": 1.25}
"""H. G. Muller's results from self-play, as posted on chessvariants.com and talkchess.com."""
