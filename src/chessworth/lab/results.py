"""What stages hand on: results for the report to draw, and scores for `dvc metrics`.

A results file is an NPZ archive of arrays, Parquet frames and one JSON document. It is no pickle:
the only objects that it can describe are this package's dataclasses, named tuples and settings.
"""

import dataclasses
import io
import json
import math
import pkgutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl

from chessworth.compute.atomic import atomic_file, write_json
from chessworth.compute.errors import ChessworthError
from chessworth.compute.settings import Settings
from chessworth.lab.project import RESULTS, SCORES
from chessworth.learning.intervals import Interval

FORMAT_VERSION = 1

Measure = Literal["val_mse", "mae", "elo", "ami"]

_MOVED = {
    "studies.arena.method.match:MatchResult": "search.match:MatchResult",
    "studies.fairy.method.survey:FairySurvey": "studies.fairy.method.comparison:MethodComparison",
    "studies.influence.method.usual:Usual": "studies.influence.method.features:ScoreDistribution",
    "studies.shapley.method.contrast:Contrast": "studies.shapley.method.explanation:Contrast",
    "studies.shapley.method.contrast:PieceChange": "studies.shapley.method.explanation:PieceChange",
    "studies.shapley.method.kings:KingPlacement": "studies.shapley.method.game:KingPlacement",
    "studies.squares.method.survey:Survey": "studies.squares.method.tables:ValueTables",
    "studies.endgames.method.standing:NetsInContext": (
        "studies.endgames.method.standing:BestNetResults"
    ),
}
"""Where a class is now, by the name under which a release stored it."""
_RENAMED_FIELDS = {"CorpusStudy": {"survey": "tables"}}


def _is_record(kind: type) -> bool:
    named_tuple = issubclass(kind, tuple) and hasattr(kind, "_fields")
    return dataclasses.is_dataclass(kind) or issubclass(kind, Settings) or named_tuple


def _encode(value: Any, arrays: dict[str, Any]) -> Any:
    """Plain values and lists stay as they are. Anything else becomes {kind: contents}."""
    if isinstance(value, np.ndarray | pl.DataFrame):
        key = str(len(arrays))
        if isinstance(value, np.ndarray):
            arrays[key] = value
            return {"array": key}
        value.write_parquet(buffer := io.BytesIO())
        arrays[key] = np.frombuffer(buffer.getvalue(), np.uint8)
        return {"frame": key}
    if isinstance(value, Path):
        return {"path": str(value)}
    if _is_record(kind := type(value)):
        if dataclasses.is_dataclass(value):
            fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        else:
            fields = value._asdict() if hasattr(kind, "_fields") else dict(value)
        return {f"{kind.__module__}:{kind.__name__}": _encode(fields, arrays)}
    if isinstance(value, Mapping):
        return {"dict": [_encode(list(pair), arrays) for pair in value.items()]}
    if isinstance(value, frozenset):
        return {"set": _encode(sorted(value), arrays)}
    if isinstance(value, list | tuple):
        items = [_encode(item, arrays) for item in value]
        return items if isinstance(value, list) else {"tuple": items}
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, arrays: Mapping[str, Any]) -> Any:
    if isinstance(value, list):
        return [_decode(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    ((kind, contents),) = value.items()
    contents = _decode(contents, arrays)
    if moved := _MOVED.get(kind.removeprefix("chessworth.")):
        kind = f"chessworth.{moved}"
    match kind.split(":"):
        case ["array"]:
            return arrays[contents]
        case ["frame"]:
            return pl.read_parquet(arrays[contents].tobytes())
        case ["path"]:
            return Path(contents)
        case ["dict"]:
            return dict(contents)
        case ["set"]:
            return frozenset(contents)
        case ["tuple"]:
            return tuple(contents)
        case [module, name] if module.startswith("chessworth."):
            record = pkgutil.resolve_name(f"{module}:{name}")
            if _is_record(record) and record.__module__ == module:
                renamed = _RENAMED_FIELDS.get(name, {})
                fields = {renamed.get(key, key): each for key, each in contents.items()}
                return getattr(record, "model_construct", record)(**fields)
    raise ValueError(f"{kind} is no result")


def results_path(name: str) -> Path:
    return RESULTS / f"{name}.npz"


def save_results(name: str, /, **results: Any) -> None:
    """Keep the arguments that the report's section `name` will be called with."""
    arrays: dict[str, Any] = {}
    document = json.dumps({"format": FORMAT_VERSION, "results": _encode(results, arrays)})
    arrays["document"] = np.frombuffer(document.encode(), np.uint8)
    with atomic_file(results_path(name)) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def load_results(name: str) -> dict[str, Any]:
    path = results_path(name)
    try:
        with np.load(path, allow_pickle=False) as arrays:
            document = json.loads(arrays["document"].tobytes())
            if document["format"] > FORMAT_VERSION:
                raise ChessworthError(f"{path} has a newer format. Upgrade chessworth.")
            return _decode(document["results"], arrays)
    except ChessworthError:
        raise
    except Exception as error:  # a damaged archive fails in many ways, and an outdated one in more
        raise ChessworthError(
            f"{path} is damaged or out of date ({error}). Delete it and run `dvc repro`."
        ) from error


def write_score(
    name: str,
    measure: Measure,
    value: Interval | float | None,
    accuracy: float | None = None,
) -> None:
    """One row of `dvc metrics show`. All rows share these few keys, so the table stays narrow."""
    ends = value if isinstance(value, Interval) else (value,)
    scores = dict(zip((measure, "low", "high"), ends, strict=False)) | {"accuracy": accuracy}
    known = {k: round(float(v), 4) for k, v in scores.items() if v is not None and math.isfinite(v)}
    write_json(SCORES / f"{name}.json", known)
