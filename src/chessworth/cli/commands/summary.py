import json
import textwrap

from chessworth.compute.errors import ChessworthError
from chessworth.lab.options import Json
from chessworth.lab.output import print_json
from chessworth.lab.project import REPORT, SECTIONS
from chessworth.lab.registry import declared


def command(as_json: Json = False) -> None:
    """Print the headline findings of this project's last run.

    \b
    Example:
      dvc repro && chessworth summary
    """
    found = {path.stem: path for path in sorted(SECTIONS.glob("*.json"))}
    if not found:
        raise ChessworthError("There are no results here. Run `dvc repro` in a project first.")
    names = [name for name in dict.fromkeys([*declared("sections"), *found]) if name in found]
    sections = {name: json.loads(found[name].read_bytes()) for name in names}
    if as_json:
        print_json({name: section["findings"] for name, section in sections.items()})
        return
    for section in sections.values():
        # A section with no card has no answer; the first release's sections have only findings.
        if answer := section.get("answer", section["findings"][0]):
            print(textwrap.fill(f"{section['title']}: {answer}", 100, subsequent_indent="  "))
    print(f"\nReport: {REPORT.absolute()}")
    print("MLflow: run `chessworth ui`, and follow its links")
