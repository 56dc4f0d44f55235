import textwrap

from chessworth.cli.options import Json
from chessworth.cli.output import print_json


def command(as_json: Json = False) -> None:
    """Print the headline findings of this project's last run.

    \b
    Example:
      dvc repro && chessworth summary
    """
    from chessworth.pipeline.project import REPORT
    from chessworth.pipeline.sections import load_sections

    sections = load_sections()
    if as_json:
        print_json({name: section.findings for name, section in sections.items()})
        return
    for section in sections.values():
        print(textwrap.fill(f"{section.title}: {section.findings[0]}", 100, subsequent_indent="  "))
    print(f"\nReport: {REPORT.absolute()}")
    print("MLflow: run `chessworth ui`, open http://127.0.0.1:5000 and choose Model training")
