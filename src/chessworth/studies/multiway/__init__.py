"""Multiway graphs: every position within a few plies, merged by symmetry."""

from chessworth.lab.registry import Study

STUDY = Study(
    settings={"multiway": "settings:Multiway"},
    stages={"multiway": "stages:run"},
    sections={"multiway": "page.section:multiway_section"},
    checks={"multiway": "settings:check"},
    commands={"multiway": "command:command"},
    public={"multiway": "api:multiway"},
)
