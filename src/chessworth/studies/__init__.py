"""A folder for each study. Its `__init__.py` declares what it adds to the lab."""

NAMES = (
    "squares",
    "arena",
    "endgames",
    "multiway",
    "shapley",
    "influence",
    "fairy",
    "coach",
    "placement",
)
"""In the order of the report."""
