"""What a piece is worth where it stands, from nets that see the whole board."""

from chessworth.lab.registry import Study

STUDY = Study()
