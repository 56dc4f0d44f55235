"""Multiway graphs: every position within a few plies, merged by symmetry."""
