"""Nets that score endgames, and whether routing positions among several of them helps."""

from chessworth.lab.registry import Study

STUDY = Study(
    settings={
        "label_endgames": "method.labels:LabelEndgames",
        "classify": "settings:Classify",
        "train_endgames": "settings:TrainEndgames",
        "endgames": "settings:Endgames",
    },
    stages={
        "label_endgames": "stages.label:run",
        "classify": "stages.classify:run",
        "train_endgames": "task:run",
        "endgames": "stages.compare:run",
        "sweep": "stages.sweep:run",
    },
    sections={"endgames": "page.section:endgames_section", "sweep": "page.sweep:sweep_section"},
    public={
        "EndgameData": "method.module:EndgameData",
        "EndgameModule": "method.module:EndgameModule",
    },
    checks={"train_endgames": "settings:check_swept_arm"},
    models={"endgames": "method.ensemble:from_saved"},
    tasks={"endgames": "task:EndgameTask"},
    arms={"endgames": "settings:TrainEndgames"},
)
