"""What a player should work on, and where a game turned."""

from chessworth.lab.registry import Study

STUDY = Study()
