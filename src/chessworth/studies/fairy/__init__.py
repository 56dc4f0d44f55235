"""Values of fairy pieces: Neoliminal's method (2006), and a calibrated one with mobility."""

from chessworth.lab.registry import Study

STUDY = Study(
    settings={"fairy": "settings:Fairy"},
    stages={"fairy": "stages:run"},
    sections={"fairy": "page.section:fairy_section"},
    commands={"fairy": "command:command"},
    public={"fairy_values": "api:fairy_values"},
)
