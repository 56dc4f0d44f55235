"""A folder for each study. Its `__init__.py` declares what it adds to the lab."""

NAMES = (
    "squares",
    "endgames",
    "context",
    "arena",
    "multiway",
    "shapley",
    "influence",
    "fairy",
    "coach",
    "placement",
    "positions",
)
"""In the order of the report."""
