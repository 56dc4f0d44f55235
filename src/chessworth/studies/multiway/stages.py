"""Build, measure and draw the multiway graph of params.yaml."""

from chessworth.board.notation import parse_fen
from chessworth.compute.atomic import atomic_folder, write_text
from chessworth.lab.params import section
from chessworth.lab.project import DATA, REPORTS
from chessworth.lab.publish import publish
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

        counts = "vertices", "edges", "reduction", "checkmates", "communities", "modularity"
        numbers = {name: getattr(summary, name) for name in counts}
        numbers |= {f"ami_{name}": value for name, value in summary.alignment.items()}
        publish(
            "multiway",
            tracked,
            results={"analysis": analysis, "seed": settings.seed, "full_page": PAGE},
            metrics={name: value and round(value, 4) for name, value in numbers.items()},
            score=("ami", max(filter(None, summary.alignment.values()), default=None)),
            files=sorted(FIGURES.iterdir()),
        )
