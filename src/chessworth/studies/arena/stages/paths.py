"""The files that the arena's stages hand on."""

from chessworth.lab.project import DATA, REPORTS

GAMES = DATA / "splits" / "squares.parquet"
LABELS = DATA / "arena" / "labels.parquet"
OUT = REPORTS / "arena"
TUNED = OUT / "tuned.csv"
