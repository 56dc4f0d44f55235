"""What a player should work on, and where a game turned."""

from chessworth.lab.registry import Study

STUDY = Study(
    commands={"coach": "command:coach_command", "review": "command:review_command"},
    public={"coach": "api:coach", "review": "api:review"},
)
