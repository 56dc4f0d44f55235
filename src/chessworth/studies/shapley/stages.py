"""Explain the study's positions, and compare two node limits on one."""

from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl

from chessworth.board.notation import parse_fen
from chessworth.compute.atomic import atomic_folder, write_text
from chessworth.compute.frames import write_csv
from chessworth.lab.engine import project_engine
from chessworth.lab.params import section
from chessworth.lab.project import REPORTS
from chessworth.lab.publish import publish
from chessworth.lab.tracking import tracked_run
from chessworth.studies.shapley.figures import values_board
from chessworth.studies.shapley.method.claims import Explained, example_board, holds, published_gaps
from chessworth.studies.shapley.method.explanation import (
    Contrast,
    compare_evaluators,
    explain_board,
)
from chessworth.studies.shapley.settings import Shapley

OUT = REPORTS / "shapley"


def _metrics(explained: Explained, comparison: Contrast) -> dict[str, Any]:
    supported = [holds(example.claim, found) for example, found in explained if example.claim]
    gaps = [gap for pair in explained for gap in published_gaps(*pair)]
    errors = [piece.stderr for _, found in explained for piece in found.pieces]
    return {
        "claims": len(supported),
        "claims_supported": supported.count(True),
        "published_mae": round(float(np.mean(gaps)), 4) if gaps else None,
        "max_stderr": round(max(errors, default=0), 4),
        "max_disagreement": round(max((abs(c.change) for c in comparison.changes), default=0), 4),
        **{
            count: sum(getattr(found, count) for _, found in explained)
            for count in ("evaluations", "switched", "defaulted")
        },
    }


def _write_tables(explained: Explained, comparison: Contrast) -> None:
    pieces = [
        {
            "position": example.name,
            **asdict(piece),
            "published": example.published.get(piece.square),
        }
        for example, found in explained
        for piece in found.pieces
    ]
    kings = [{"position": e.name, **asdict(king)} for e, found in explained for king in found.kings]
    changes = [asdict(change) for change in comparison.changes]
    with atomic_folder(OUT) as folder:
        for name, rows in (("values", pieces), ("kings", kings), ("comparison", changes)):
            write_csv(folder / f"{name}.csv", pl.DataFrame(rows, infer_schema_length=None))
        for example, found in explained:
            write_text(folder / f"{example.slug}.svg", values_board(found, example.name))


def run() -> None:
    settings = section("shapley", Shapley)
    boards = [example_board(example) for example in settings.positions]
    compared = parse_fen(settings.compare.fen)
    engine, other = project_engine(settings.nodes), project_engine(settings.compare.nodes)
    params = settings.model_dump(exclude={"positions"}) | {
        "engine": engine.engine,
        "positions": {example.slug: example.fen for example in settings.positions},
    }
    with tracked_run("shapley", "shapley", params=params) as tracked:
        explained = [
            (example, explain_board(board, engine, settings))
            for example, board in zip(settings.positions, boards, strict=True)
        ]
        comparison = compare_evaluators(compared, engine, other, settings)
        metrics = _metrics(explained, comparison)
        _write_tables(explained, comparison)
        publish(
            "shapley",
            tracked,
            results={"explained": explained, "comparison": comparison},
            metrics=metrics,
            score=("mae", metrics["published_mae"]),
            files=sorted(OUT.iterdir()),
        )
