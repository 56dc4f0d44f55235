"""Influence and engagement diagrams (Jerz, 2008), and an evaluation function built on them."""

from chessworth.lab.registry import Study

STUDY = Study(
    settings={"influence": "settings:Influence"},
    stages={"influence": "stages:run"},
    sections={"influence": "page.section:influence_section"},
    commands={"influence": "command:command"},
    public={name: f"api:{name}" for name in ("position_influence", "piece_influence")},
    models={"influence": "method.features:from_saved"},
)
