"""Packed positions, compiled move generation, symmetries and random walks."""
