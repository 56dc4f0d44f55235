"""Labelled positions from the files that researchers already hold."""

from chessworth.lab.registry import Study

STUDY = Study(
    settings={"positions": "stages:PositionFiles"},
    stages={"positions": "stages:run"},
    checks={"positions": "stages:check"},
    commands={"positions": "command:command"},
)
