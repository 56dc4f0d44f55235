"""A module per DVC stage, each with a `run` function that src/stage.py calls."""
