"""Tables of square values, tested by play."""

from chessworth.lab.registry import Study

STUDY = Study()
