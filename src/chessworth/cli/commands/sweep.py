import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from chessworth.cli.options import Json
from chessworth.cli.output import print_json, print_table


def _use_the_projects_code() -> None:
    """Start again on the project's own src/, if it has one: that is what its stages train with."""
    package = Path("src/chessworth").resolve()
    if (package / "__main__.py").is_file() and not Path(__file__).resolve().is_relative_to(package):
        path = os.pathsep.join(filter(None, [str(package.parent), os.environ.get("PYTHONPATH")]))
        arguments = [sys.executable, "-P", "-m", "chessworth", *sys.argv[1:]]
        os.execve(sys.executable, arguments, {**os.environ, "PYTHONPATH": path})


def command(
    study: Annotated[str, typer.Argument(help="squares or endgames.")],
    trials: Annotated[int, typer.Option(min=1, help="The study's total, earlier trials included.")],
    arm: Annotated[str | None, typer.Option(help="By default, adjusted or single.")] = None,
    jobs: Annotated[int, typer.Option(min=1, help="Processes that run trials.")] = 1,
    apply: Annotated[bool, typer.Option("--apply", help="Write the best to params.yaml.")] = False,
    as_json: Json = False,
) -> None:
    """Tune one arm's params on validation data with Optuna.

    Studies are kept in .chessworth/optuna.db, or at the URL in CHESSWORTH_SWEEP_STORAGE.

    \b
    Example:
      chessworth sweep endgames --arm degree --trials 30 --jobs 2 --apply
    """
    _use_the_projects_code()
    from chessworth.api.sweeps import sweep

    result = sweep(study, trials=trials, arm=arm, jobs=jobs, apply=apply)
    if as_json:
        print_json(result)
        return
    start = f" (it began at {result.first_value:.5f})" if result.first_value else ""
    print(f"{result.complete} trials are complete and {result.pruned} pruned.")
    print(f"The best validation MSE is {result.best_value:.5f}{start}.\n")
    print_table(["Param", "Best"], [[n, f"{v:.4g}"] for n, v in result.best_params.items()])
    print("\nparams.yaml has them now; run `dvc repro`." if apply else "\n--apply keeps them.")
