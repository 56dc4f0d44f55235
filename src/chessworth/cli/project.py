"""The commands that make a project, or work in one."""

import json
import shlex
import textwrap
from pathlib import Path
from typing import Annotated

import typer

from chessworth.compute.atomic import atomic_file
from chessworth.compute.errors import ChessworthError
from chessworth.lab.options import Json
from chessworth.lab.output import print_json, print_table
from chessworth.lab.project import REPORT, SECTIONS, TABLES
from chessworth.lab.registry import declared, load

_TASKS = ", ".join(declared("tasks"))


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    as_json: Json = False,
) -> None:
    """Make a git and DVC project with the pipeline and the starter games.

    \b
    Example:
      chessworth init lab
    """
    from chessworth.lab.template import init as make_project

    make_project(folder)
    if as_json:
        print_json({"project": folder.absolute()})
    else:
        print(f"The project is ready. Run it with: cd {shlex.quote(str(folder))} && dvc repro")


def setup(
    upgrade: Annotated[
        bool,
        typer.Option(
            "--upgrade", help="First take this version's dvc.yaml, in a project from `init`."
        ),
    ] = False,
    as_json: Json = False,
) -> None:
    """Add the keys that this project's params.yaml lacks, check it, and try its engine.

    No value that is there is ever changed.

    \b
    Example:
      chessworth setup
    """
    from chessworth.compute.progress import note
    from chessworth.lab import engine, template
    from chessworth.lab.params import read_params
    from chessworth.lab.schema import check_params

    read_params()
    if upgrade:
        template.upgrade_project()
    template.require_current_pipeline()
    if added := template.add_missing_params():
        note(f"Added to params.yaml: {', '.join(added)}.")
    if untracked := template.untrack_cached_outputs():
        note(f"DVC now keeps {len(untracked)} outputs, such as {untracked[0]}, in place of git.")
    settings = check_params().engine
    engine.check(settings)
    program = engine.find_program(settings.path)
    if as_json:
        print_json({"engine": program, "added": added})
    else:
        print(f"The engine is {program}.")


def sweep(
    study: Annotated[str, typer.Argument(metavar="STUDY", help=f"One of {_TASKS}.")],
    trials: Annotated[int, typer.Option(min=1, help="The study's total, earlier trials included.")],
    arm: Annotated[str | None, typer.Option(help="Each study has a default.")] = None,
    jobs: Annotated[int, typer.Option(min=1, help="Processes that run trials.")] = 1,
    apply: Annotated[bool, typer.Option("--apply", help="Write the best to params.yaml.")] = False,
    as_json: Json = False,
) -> None:
    """Tune one arm's params with Optuna. The test games play no part.

    Studies are kept in .chessworth/optuna.db, or at the URL in CHESSWORTH_SWEEP_STORAGE.

    \b
    Example:
      chessworth sweep endgames --arm degree --trials 4 --apply
    """
    result = load("public", "sweep")(study, trials=trials, arm=arm, jobs=jobs, apply=apply)
    if as_json:
        print_json(result)
        return
    start = f" (it began at {result.first_value:.4g})" if result.first_value is not None else ""
    print(f"{result.complete} trials are complete and {result.pruned} pruned.")
    print(f"The best {result.objective} is {result.best_value:.4g}{start}.\n")
    best = result.best_params.items()
    rows = [[name, f"{v:.4g}" if isinstance(v, float) else str(v)] for name, v in best]
    print_table(["Param", "Best"], rows)
    print("\nparams.yaml has them now; run `dvc repro`." if apply else "\n--apply keeps them.")


def summary(as_json: Json = False) -> None:
    """Print the headline findings of this project's last run.

    \b
    Example:
      chessworth summary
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


def register(as_json: Json = False) -> None:
    """Put the project's saved models in MLflow's registry, after `dvc pull` or a move.

    \b
    Example:
      chessworth register
    """
    models = load("public", "register_models")()
    if as_json:
        print_json(models)
        return
    rows = [[f"models:/{m.name}/{m.version}", "added" if m.added else "up to date"] for m in models]
    print_table(["Model", "State"], rows)


def tables(as_json: Json = False) -> None:
    """Rebuild the reference tables from this project's last run.

    The squares, influence and fairy commands compare with these tables in any folder. In
    chessworth's own checkout they replace the package's. From another project they go to your
    cache folder; delete them there to return to the package's.

    \b
    Example:
      chessworth tables
    """
    from chessworth.compute.bundled import BUNDLED_TABLES, user_folder

    tables = sorted(TABLES.glob("[!.]*"))
    if not tables:
        raise ChessworthError(f"There is nothing in {TABLES}. Run `dvc repro` in a project first.")
    in_checkout = BUNDLED_TABLES.resolve().is_relative_to(Path.cwd() / "src")
    folder = BUNDLED_TABLES if in_checkout else user_folder() / "tables"
    written = [folder / table.name for table in tables]
    for table, target in zip(tables, written, strict=True):
        with atomic_file(target) as scratch:
            scratch.write_bytes(table.read_bytes())
    if as_json:
        print_json(written)
    else:
        print(*(f"Wrote {path}" for path in written), sep="\n")


def ui(
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port on localhost.")] = 5000,
    as_json: Json = False,
) -> None:
    """Start the MLflow UI for this machine only, and print links to this project's runs.

    While a run goes on, it prints a link for each study or sweep that starts.

    \b
    Example:
      chessworth ui --port 5001
    """
    from chessworth.lab.params import read_params

    read_params()
    from chessworth.lab.views import serve

    serve(port, print_json if as_json else None)
