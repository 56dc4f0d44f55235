"""What a piece is worth on each square, by the paper's method and by an adjusted one."""

from chessworth.lab.registry import Study

STUDY = Study(
    settings={"label_squares": "stages.label:LabelCorpora", "squares": "settings:Squares"},
    stages={
        "label_squares": "stages.label:run",
        "train_squares": "task:run",
        "squares": "stages.fit:run",
    },
    sections={"squares": "page.section:report_section"},
    commands={"squares": "command:command"},
    public={
        "SquareData": "method.module:SquareData",
        "SquareModule": "method.module:SquareModule",
        "square_values": "api:square_values",
    },
    models={"squares": "method.evaluator:from_saved"},
    tasks={"squares": "task:SquareTask"},
    arms={"squares": "settings:Squares"},
)
