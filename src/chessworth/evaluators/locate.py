"""Now in `settings`."""

from chessworth.evaluators.settings import STOCKFISH, find_stockfish

__all__ = ["STOCKFISH", "find_stockfish"]
