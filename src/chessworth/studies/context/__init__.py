"""What a piece is worth where it stands, from nets that see the whole board."""

from chessworth.lab.registry import Study

STUDY = Study(
    settings={"train_context": "settings:TrainContext", "context": "settings:Context"},
    stages={"train_context": "task:run", "context": "stages:run"},
    sections={"context": "section:context_section"},
    commands={"worth": "command:command"},
    public={
        "ContextData": "module:ContextData",
        "ContextModule": "module:ContextModule",
        "worth": "api:worth",
    },
    models={"context": "saved:from_saved"},
    datasets={"context": "dataset:context_dataset"},
    tasks={"context": "task:ContextTask"},
    arms={"context": "settings:TrainContext"},
)
