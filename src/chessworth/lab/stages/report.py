"""Draw the studies' results on one page."""

from importlib.metadata import version

from chessworth.compute.atomic import atomic_folder, write_json, write_text
from chessworth.compute.frames import read_parquet
from chessworth.compute.progress import note
from chessworth.lab.project import DATA, PARAMS, REPORT, SECTIONS
from chessworth.lab.provenance import file_hash
from chessworth.lab.registry import declared, load
from chessworth.lab.results import load_results, results_path
from chessworth.pages.html.page import Provenance, report_page


def _provenance() -> Provenance:
    facts, datasets = {"chessworth": version("chessworth")}, {}
    for path in sorted((DATA / "labels").glob("*.parquet")):
        sources = read_parquet(path, ["source"])["source"]
        facts[f"Labels of the {path.stem} corpus"] = "; ".join(sources.unique().sort())
        datasets[path.as_posix()] = len(sources), file_hash(path)
    for path in sorted((DATA / "splits").glob("*.parquet")):
        datasets[path.as_posix()] = read_parquet(path, ["game"]).height, file_hash(path)
    return Provenance(facts, datasets, PARAMS.read_text(encoding="utf-8-sig"))


def run() -> None:
    sections = {
        name: load("sections", name)(**load_results(name))
        for name in declared("sections")
        if results_path(name).exists()
    }
    write_text(REPORT, report_page(sections, _provenance()))
    with atomic_folder(SECTIONS) as folder:
        for name, section in sections.items():
            answer = section.card.answer if section.card else None
            summary = {"title": section.title, "findings": section.findings, "answer": answer}
            write_json(folder / f"{name}.json", summary)
            for path, text in section.pages.items():
                write_text(path, text)
    note(f"The report is {REPORT}.")
