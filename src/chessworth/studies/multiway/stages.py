"""Build, measure and draw the multiway graph of params.yaml."""

from chessworth.board.notation import parse_fen
from chessworth.compute.atomic import atomic_folder, write_json, write_text
from chessworth.lab.params import section
from chessworth.lab.project import DATA, METRICS, REPORTS
from chessworth.lab.results import save_results, write_score
from chessworth.lab.tracking import tracked_run
from chessworth.studies.multiway.figures import collapsed_svg, write_graphml
from chessworth.studies.multiway.method.analysis import GROUPINGS, analyse
from chessworth.studies.multiway.settings import Multiway

GRAPHS = DATA / "multiway"
FIGURES = REPORTS / "multiway"
PAGE = GRAPHS / "graph.html"


def run() -> None:
    settings = section("multiway", Multiway)
    board = parse_fen(settings.fen)
    with tracked_run("multiway", "multiway", params=settings.model_dump()) as tracked:
        analysis = analyse(board, settings)
        summary = analysis.summary
        with atomic_folder(FIGURES) as figures:
            write_graphml(GRAPHS / "graph.graphml", analysis)
            for by in GROUPINGS:
                write_graphml(GRAPHS / f"by-{by}.graphml", analysis, by=by)
                write_text(figures / f"by-{by}.svg", collapsed_svg(analysis, by))
        save_results("multiway", analysis=analysis, seed=settings.seed, full_page=PAGE)
        write_score("multiway", "ami", max(filter(None, summary.alignment.values()), default=None))

        counts = "vertices", "edges", "reduction", "checkmates", "communities", "modularity"
        numbers = {name: getattr(summary, name) for name in counts}
        numbers |= {f"ami_{name}": value for name, value in summary.alignment.items()}
        metrics = {name: value and round(value, 4) for name, value in numbers.items()}
        write_json(METRICS / "multiway.json", metrics)
        tracked.log_metrics(metrics)
        for path in sorted(FIGURES.iterdir()):
            tracked.log_file(path)
