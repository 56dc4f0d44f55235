"""What each piece contributes to an evaluation: Shapley values, with error bars."""

from chessworth.lab.registry import Study

STUDY = Study(
    settings={"shapley": "settings:Shapley"},
    stages={"shapley": "stages:run"},
    sections={"shapley": "page.section:shapley_section"},
    checks={"shapley": "check:check"},
    commands={"explain": "command:command"},
    public={
        name: f"api:{name}"
        for name in ("explain", "explain_move", "move_reasons", "compare_explanations")
    },
)
