"""Compare two models, and promote the better one in MLflow's registry."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from chessworth.compute.atomic import write_text
from chessworth.compute.errors import ChessworthError
from chessworth.compute.outputs import output_file
from chessworth.lab.compare.page import comparison_page
from chessworth.lab.compare.paired import Candidate, Comparison, paired_comparison
from chessworth.lab.models import load_evaluator
from chessworth.lab.params import read_params
from chessworth.lab.project import exclusive
from chessworth.lab.provenance import data_hash
from chessworth.lab.references import REGISTRY, locate
from chessworth.lab.registered import add_version, logged_model
from chessworth.lab.registry import declared
from chessworth.lab.tracking import connect, tracked_run
from chessworth.learning.saved import SavedModel

CHAMPION = "champion"
_REPLACED = "replaced_version"
"""The tag of a champion's version that names the one before it."""


@dataclass(frozen=True)
class Promotion:
    promoted: bool
    """Whether the champion changed."""
    study: str
    version: int | None
    """The champion's now, as in models:/STUDY/VERSION; None if there is none."""
    comparison: Comparison | None
    """Of the model, as `first`, with the champion that it met; None if there was none."""
    sentence: str


def _log(found: Comparison) -> str:
    """Record a comparison in MLflow, and return its page."""
    html = comparison_page(found)
    first, second = found.models
    params = {"first": first, "second": second, "study": found.study, "split": found.split}
    tags = {"mlflow.note.content": found.sentence, "better": found.better or "neither"}
    with tracked_run("comparisons", f"{first} against {second}", params=params, tags=tags) as run:
        names = "first", "second", "difference", "low", "high", "positions"
        run.log_metrics({name: getattr(found, name) for name in names})
        run.log_text(html, "comparison.html")
    return html


def compare(
    first: str | Path,
    second: str | Path,
    *,
    split: Literal["validation", "test"] = "validation",
    out: str | Path | None = None,
    force: bool = False,
) -> Comparison:
    """Score two models of one task on the same positions of the project in the current folder.

    A model is a folder, FOLDER@REVISION for a git revision or a DVC experiment, or a URI such as
    models:/endgames-degree/2. Positions that either trained on are left out. The page is logged to
    MLflow's experiment `comparisons`, and also written to the HTML file `out`.
    """
    read_params()
    if split not in ("validation", "test"):
        raise ChessworthError(f"Cannot compare on the split {split!r}. Choose validation or test.")
    with output_file(out, (".html",), force=force) as path:
        found = paired_comparison(Candidate.of(locate(first)), Candidate.of(locate(second)), split)
        html = _log(found)
        if path:
            write_text(path, html)
    return found


def _champion(study: str) -> int | None:
    models = connect().search_registered_models(f"name = '{study}'")
    version = connect().get_registered_model(study).aliases.get(CHAMPION) if models else None
    return int(version) if version else None


def _crown(candidate: Candidate, replaced: int | None, why: str) -> int:
    """Register the model under its study's name, with where it came from, as the champion."""
    study, record = candidate.model.study, candidate.record
    with candidate.located.plugins():
        load_evaluator(candidate.located.folder)
        logged = logged_model(candidate.located.folder, f"{study}-{record.arm}")
    run_tags = connect().get_run(logged.source_run_id).data.tags
    commit = run_tags.get("mlflow.source.git.commit", "unknown")
    edited = " with uncommitted changes" if "mlflow.source.git.dirty" in run_tags else ""
    description = (
        f"The arm {record.arm}, trained at commit {commit[:10]}{edited} on the data "
        f"{record.data[:10]}. {why}"
    )
    tags = {"arm": record.arm, "commit": commit, "data": record.data, "reason": why}
    if replaced:
        tags[_REPLACED] = str(replaced)
    version = add_version(study, logged, description, **tags)
    connect().set_registered_model_alias(study, CHAMPION, str(version))
    return version


def _challenge(candidate: Candidate, force: bool) -> Promotion:
    study, name = candidate.model.study, candidate.located.name
    uri = f"{REGISTRY}{study}@{CHAMPION}"
    if (holder := _champion(study)) is None:
        version = _crown(candidate, None, "It was the first champion.")
        return Promotion(True, study, version, None, f"{name} is the first {uri}.")

    champion = locate(f"{REGISTRY}{study}/{holder}")
    if data_hash(champion.folder) == data_hash(candidate.located.folder) and force:
        return Promotion(False, study, holder, None, f"{name} is {uri} already.")
    try:
        found = paired_comparison(candidate, Candidate.of(champion), "validation")
        _log(found)
    except ChessworthError:
        if not force:
            raise
        found = None

    if found and found.better == "first" and not found.within_seed_spread:
        why = (
            f"It beat {champion.name} with a validation MSE of {found.first:.4g} against "
            f"{found.second:.4g}."
        )
    elif force:
        why = f"It was forced in place of {champion.name}."
    else:
        sentence = f"{name} does not beat {uri} beyond noise, so version {holder} stays."
        return Promotion(False, study, holder, found, sentence)
    version = _crown(candidate, holder, why)
    return Promotion(True, study, version, found, f"{name} is now {uri}, as version {version}.")


def _undo(study: str) -> Promotion:
    if (holder := _champion(study)) is None:
        raise ChessworthError(f"The study {study} has no champion, so there is nothing to undo.")
    client, uri = connect(), f"{REGISTRY}{study}@{CHAMPION}"
    if earlier := client.get_model_version(study, str(holder)).tags.get(_REPLACED):
        client.set_registered_model_alias(study, CHAMPION, earlier)
        return Promotion(True, study, int(earlier), None, f"{uri} is version {earlier} again.")
    client.delete_registered_model_alias(study, CHAMPION)
    return Promotion(True, study, None, None, f"There is no {uri} any more.")


def promote(model: str | Path, *, force: bool = False, undo: bool = False) -> Promotion:
    """Make a model models:/STUDY@champion, if it beats the present one beyond noise.

    That takes a validation MSE which is lower by more than its interval over games, and by more
    than the spread between seeds where that is known. `force` promotes it in any case. `undo`
    brings back the champion before the present one; `model` may then be just the study's name.
    """
    read_params()
    with exclusive("promote"):
        if not undo:
            return _challenge(Candidate.of(locate(model)), force)
        if str(model) in declared("tasks"):
            return _undo(str(model))
        return _undo(SavedModel.load(locate(model).folder).study)
