"""Piece-square tables, a small search that plays by them, and matches with their statistics."""
