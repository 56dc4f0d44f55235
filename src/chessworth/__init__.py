"""Measure what chess pieces, squares and positions are worth."""
