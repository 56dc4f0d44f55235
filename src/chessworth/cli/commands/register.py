from chessworth.lab.options import Json
from chessworth.lab.output import print_json, print_table
from chessworth.lab.project import use_the_projects_code


def command(as_json: Json = False) -> None:
    """Put the project's saved models in MLflow's registry, after `dvc pull` or a move.

    \b
    Example:
      dvc pull && chessworth register
    """
    use_the_projects_code()
    from chessworth.lab.registered import register_models

    models = register_models()
    if as_json:
        print_json(models)
        return
    rows = [[f"models:/{m.name}/{m.version}", "added" if m.added else "up to date"] for m in models]
    print_table(["Model", "State"], rows)
