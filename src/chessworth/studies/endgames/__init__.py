"""Nets that score endgames, and whether routing positions among several of them helps."""
