"""What a piece would be worth on each square of a position."""

from chessworth.lab.registry import Study

STUDY = Study(commands={"place": "command:command"}, public={"place": "api:place"})
