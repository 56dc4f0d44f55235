"""Tables of square values, tested by play."""

from chessworth.lab.registry import Study

STUDY = Study(
    settings={
        "label_arena": "settings:Disturbance",
        "fit_arena": "settings:FitArena",
        "arena": "settings:Arena",
    },
    stages={
        "label_arena": "stages.label:run",
        "fit_arena": "task:run",
        "arena": "stages.play:run",
    },
    sections={"arena": "page.section:arena_section"},
    commands={name: f"command:{name}" for name in ("match", "export", "uci")},
    public={name: f"api:{name}" for name in ("match", "export", "uci", "load_table")},
    models={"arena": "method.saved:from_saved"},
    checks={"arena": "settings:check_matches"},
    tasks={"arena": "task:ArenaTask"},
    arms={"arena": "settings:FitArena"},
)
