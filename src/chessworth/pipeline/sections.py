"""The report sections that the stages have left."""

from chessworth.compute.errors import ChessworthError
from chessworth.figures.page import Section
from chessworth.pipeline.project import SECTIONS

ORDER = ("squares", "endgames", "sweep", "multiway", "shapley", "influence", "fairy")
"""The sections of other studies follow these, by name."""


def load_sections() -> dict[str, Section]:
    found = sorted(path.stem for path in SECTIONS.glob("*.json"))
    if not found:
        raise ChessworthError("There are no results here. Run `dvc repro` in a project first.")
    names = [name for name in ORDER if name in found] + [n for n in found if n not in ORDER]
    return {name: Section.load(SECTIONS / f"{name}.json") for name in names}
