from typing import Annotated

import typer

from chessworth.lab.options import Json
from chessworth.lab.output import print_json, print_table
from chessworth.lab.project import use_the_projects_code
from chessworth.lab.registry import declared


def command(
    study: Annotated[str, typer.Argument(help=f"One of {', '.join(declared('sweeps'))}.")],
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
      chessworth sweep endgames --arm degree --trials 30 --jobs 2 --apply
    """
    use_the_projects_code()
    from chessworth.lab.sweeps.api import sweep

    result = sweep(study, trials=trials, arm=arm, jobs=jobs, apply=apply)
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
