"""Join the studies' sections into one page."""

from importlib.metadata import version

from chessworth.compute.atomic import write_text
from chessworth.compute.frames import read_parquet
from chessworth.compute.progress import note
from chessworth.figures.report import Provenance, report_page
from chessworth.pipeline.project import DATA, PARAMS, REPORT
from chessworth.pipeline.provenance import file_hash, git_commit
from chessworth.pipeline.sections import load_sections


def run() -> None:
    facts = {"Commit": git_commit() or "none", "chessworth": version("chessworth")}
    datasets = {}
    for path in sorted((DATA / "labels").glob("*.parquet")):
        sources = read_parquet(path, ["source"])["source"]
        facts[f"Labels of the {path.stem} corpus"] = "; ".join(sources.unique().sort())
        datasets[path.as_posix()] = len(sources), file_hash(path)
    for path in sorted((DATA / "splits").glob("*.parquet")):
        datasets[path.as_posix()] = read_parquet(path, ["game"]).height, file_hash(path)
    provenance = Provenance(facts, datasets, PARAMS.read_text(encoding="utf-8-sig"))
    write_text(REPORT, report_page(load_sections(), provenance))
    note(f"The report is {REPORT}.")
