"""Build, measure and draw the multiway graph of params.yaml."""

from chessworth.board.notation import parse_fen
from chessworth.compute.atomic import atomic_folder, write_json, write_text
from chessworth.figures.multiway import collapsed_svg, explorer, multiway_page, multiway_section
from chessworth.figures.multiway_graphml import write_graphml
from chessworth.pipeline.params import section
from chessworth.pipeline.project import DATA, METRICS, REPORTS, SECTIONS
from chessworth.pipeline.tracking import tracked_run
from chessworth.studies.multiway.analysis import GROUPINGS, analyse
from chessworth.studies.multiway.settings import Multiway

GRAPHS = DATA / "multiway"
FIGURES = REPORTS / "multiway"
PAGE = GRAPHS / "graph.html"


def run() -> None:
    settings = section("multiway", Multiway)
    board = parse_fen(settings.fen)
    with tracked_run("multiway", "multiway", params=settings.model_dump()) as tracked:
        analysis = analyse(board, settings)
        summary, drawing = analysis.summary, explorer(analysis, "distance", settings.seed)
        with atomic_folder(GRAPHS) as graphs, atomic_folder(FIGURES) as figures:
            write_text(graphs / PAGE.name, multiway_page(analysis, drawing))
            write_graphml(graphs / "graph.graphml", analysis)
            for by in GROUPINGS:
                write_graphml(graphs / f"by-{by}.graphml", analysis, by=by)
                write_text(figures / f"by-{by}.svg", collapsed_svg(analysis, by))
        multiway_section(analysis, drawing, PAGE.as_posix()).save(SECTIONS / "multiway.json")

        counts = "vertices", "edges", "reduction", "checkmates", "communities", "modularity"
        numbers = {name: getattr(summary, name) for name in counts}
        numbers |= {f"ami_{name}": value for name, value in summary.alignment.items()}
        metrics = {name: value and round(value, 4) for name, value in numbers.items()}
        write_json(METRICS / "multiway.json", metrics)
        tracked.log_metrics(metrics)
        for path in (PAGE, *sorted(FIGURES.iterdir())):
            tracked.log_file(path)
