"""Influence and engagement diagrams (Jerz, 2008), and an evaluation function built on them."""
