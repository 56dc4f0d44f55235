"""Tables of square values, tested by play."""

from chessworth.lab.registry import Study

STUDY = Study(
    commands={name: f"command:{name}" for name in ("match", "export", "uci")},
    public={name: f"api:{name}" for name in ("match", "export", "uci", "load_table")},
)
